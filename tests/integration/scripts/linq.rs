//! LINQ's methods. What is expected is what .NET printed, but for bimlc's own refusals.

use super::collections::{SAMPLES, assert_after};

#[test]
fn queries_are_deferred_and_read_no_more_than_they_need() {
    let cases = [
        ("var q = n.Where(x => x > 3); n.Add(9); => J(q)", "4,5,9"),
        ("var calls = 0; var q = n.Select(x => calls++); q.Take(2).ToList(); q.Take(0).ToList(); q.First(); => calls", "3"),
        (
            "J(Enumerable.Range(1, int.MaxValue).Where(x => x % 7 == 0).Take(2).Concat(n.TakeWhile(x => x > 1)).Concat(n.Skip(4)))",
            "7,14,3,5",
        ),
        ("J(w.Zip(Enumerable.Range(1, int.MaxValue), (a, b) => a + b))", "pear1,Apple2,fig3,apple4,kiwi5"),
        ("Enumerable.Range(0, 5000).Zip(Enumerable.Range(0, 4999), (a, b) => a + b).Sum()", "24985002"),
        (
            "foreach (var x in n.Where(y => y > 0)) n.Remove(x); => 0",
            "!InvalidOperationException: Collection was modified; enumeration operation may not execute.",
        ),
    ];
    assert_after(SAMPLES, &cases);
}

#[test]
fn operators_give_what_dot_net_gives() {
    let cases = [
        ("J(w.Select((x, i) => i + x).Where((x, i) => i % 2 == 0))", "0pear,2fig,4kiwi"),
        (
            "J(w.Take(2).SelectMany(x => x.Take(2), (x, c) => x + c)) + J(n.SkipWhile(x => x != 4))",
            "pearp,peare,AppleA,Applep4,1,5",
        ),
        (
            r#"J(w.OrderBy(x => x.Length)) + " " + J(w.OrderByDescending(x => x.Length))"#,
            "fig,pear,kiwi,Apple,apple Apple,apple,pear,kiwi,fig",
        ),
        ("J(w.OrderBy(x => x.Length).ThenByDescending(x => x, StringComparer.Ordinal))", "fig,pear,kiwi,apple,Apple"),
        (r#"J(w.OrderBy(x => x)) + " " + J(Enumerable.Reverse(n))"#, "apple,Apple,fig,kiwi,pear 5,1,4,1,3"),
        (r#"J(w.GroupBy(x => x.Length).Select(g => g.Key + ":" + g.Count()))"#, "4:2,5:2,3:1"),
        ("J(w.GroupBy(x => x, x => x[0], (k, g) => k + J(g), StringComparer.OrdinalIgnoreCase))", "pearp,AppleA,a,figf,kiwik"),
        ("J(n.GroupBy(x => new { Odd = x % 2, Big = x > 3 }, (k, g) => g.Sum()))", "5,4,5"),
        ("J(n.Join(w, x => x, y => y.Length, (x, y) => x + y))", "3fig,4pear,4kiwi,5Apple,5apple"),
        (r#"J(n.GroupJoin(w, x => x, y => y.Length, (x, g) => g.DefaultIfEmpty("-").Last()))"#, "fig,-,kiwi,-,apple"),
        (
            r#"var k = new[] { "a", null }; => k.Join(k, x => x, y => y, (x, y) => 1).Count() + " " + k.GroupBy(x => x).Count()"#,
            "1 2",
        ),
        ("var l = w.ToLookup(x => x.Length, x => x[0]); => l.Count + J(l[5]) + l[9].Count() + l.Contains(3)", "3A,a0True"),
        ("J(w.Take(2).ToDictionary(x => x, x => x.Length))", "[pear, 4],[Apple, 5]"),
        (
            r#"J(n.Distinct()) + " " + J(n.Union(new[] { 9, 3 })) + " " + J(n.Intersect(new[] { 1, 3 })) + " " + J(n.Except(new[] { 4 }))"#,
            "3,1,4,5 3,1,4,5,9 3,1 3,1,5",
        ),
        (r#"n.Aggregate((a, b) => a * b) + w.Aggregate("", (a, b) => a + b[0], a => a.ToUpper())"#, "60PAFAK"),
        (
            r#"n.Sum() + " " + n.Average() + " " + n.Min() + " " + w.Max() + " " + n.Sum(x => x / 2m) + " " + n.Average(x => x * 0.5)"#,
            "14 2.8 1 pear 7.0 1.4",
        ),
        (
            r#"n.Last() + " " + n.Single(x => x == 4) + " " + n.ElementAt(2) + " " + n.ElementAtOrDefault(9) + " " + n.Count(x => x == 1)"#,
            "5 4 4 0 2",
        ),
        (
            r#"n.Where(x => x > 9).FirstOrDefault() + "|" + w.LastOrDefault(x => x == "") + "|" + w.Select(x => x.Length).FirstOrDefault(x => x > 9)"#,
            "0||0",
        ),
        (
            r#"n.SequenceEqual(n.ToArray()) + " " + n.SequenceEqual(n.Take(4)) + " " + w.Contains("FIG", StringComparer.OrdinalIgnoreCase)"#,
            "True False True",
        ),
        (
            r#"J(Enumerable.Repeat("x", 2).Append("z").Prepend("a")) + Enumerable.Empty<int>().Sum() + n.All(x => x > 0)"#,
            "a,x,x,z0True",
        ),
        ("new List<string>().Max() == null", "True"),
        ("new int?[] { 1, null, 2 }.Average()", "1.5"),
        ("n.Take(0).First()", "!InvalidOperationException: Sequence contains no elements"),
        ("n.First(x => x > 9)", "!InvalidOperationException: Sequence contains no matching element"),
        ("n.Single()", "!InvalidOperationException: Sequence contains more than one element"),
        ("n.SingleOrDefault(x => x == 1)", "!InvalidOperationException: Sequence contains more than one matching element"),
        ("n.Take(0).Max()", "!InvalidOperationException: Sequence contains no elements"),
        ("n.ToDictionary(x => x)", "!ArgumentException: An item with the same key has already been added. Key: 1"),
        ("new[] { int.MaxValue, 1 }.Sum()", "!OverflowException: Arithmetic operation resulted in an overflow."),
        (
            "Enumerable.Range(int.MaxValue, 2)",
            "!ArgumentOutOfRangeException: Specified argument was out of the range of valid values. (Parameter 'count')",
        ),
    ];
    assert_after(SAMPLES, &cases);
}

#[test]
fn queries_without_bounds_and_unknown_overloads_are_refused() {
    let cases = [
        ("Enumerable.Range(0, int.MaxValue).ToList()", "!Limit: the script needs more than"),
        (r#"Enumerable.Repeat("x", int.MaxValue).OrderBy(x => x).First()"#, "!Limit: the script needs more than"),
        ("IEnumerable<int> q = n; for (var i = 0; i < 900; i++) q = q.Where(x => x > 1); => q.Sum()", "12"),
        ("IEnumerable<int> q = n; while (true) q = q.Concat(n); => 0", "!Limit: a query has more than 1000 steps"),
        ("n.Zip(n, n)", "!Unsupported: bimlc does not implement `Zip`"),
    ];
    assert_after(SAMPLES, &cases);
}
