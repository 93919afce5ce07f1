//! Lists, dictionaries and the other collections. What is expected is what .NET printed, but for bimlc's own refusals.

use super::{CSharp, assert_statements};

pub const SAMPLES: &str = r#"
var n = new List<int> { 3, 1, 4, 1, 5 };
var w = new List<string> { "pear", "Apple", "fig", "apple", "kiwi" };
var d = new Dictionary<string, int> { { "c", 1 }, { "b", 2 }, { "a", 3 } };
"#;

/// A case is an expression, perhaps after statements and ` => `. `J` joins a sequence with commas.
#[track_caller]
pub fn assert_after(samples: &str, cases: &[(&str, &str)]) {
    let join = r#"Func<IEnumerable, string> J = items => string.Join(",", items.Cast<object>());"#;
    let source = |case: &str| {
        let (statements, expression) = case.rsplit_once("; => ").unwrap_or(("", case));
        format!("{join}{samples}{statements}; Write({expression});")
    };
    let sources: Vec<_> = cases.iter().map(|(case, _)| source(case)).collect();
    assert_statements(CSharp, &sources.iter().zip(cases).map(|(source, case)| (&**source, case.1)).collect::<Vec<_>>());
}

#[test]
fn lists_and_arrays_behave_as_in_dot_net() {
    let cases = [
        ("n.Add(7); n.Insert(0, 9); n.Remove(1); n.RemoveAt(1); => J(n)", "9,4,1,5,7"),
        ("n.AddRange(n); n.RemoveRange(1, 5); n.InsertRange(1, new[] { 8, 9 }); => J(n)", "3,8,9,1,4,1,5"),
        (r#"n.RemoveAll(x => x < 3) + ":" + J(n)"#, "2:3,4,5"),
        (r#"n.IndexOf(1) + " " + n.LastIndexOf(1) + " " + n.IndexOf(1, 2) + " " + n.IndexOf(8)"#, "1 3 3 -1"),
        (
            r#"n.Find(x => x > 3) + " " + n.Find(x => x > 9) + " " + n.FindLast(x => x < 5) + " " + n.FindIndex(2, x => x < 4)"#,
            "4 0 1 3",
        ),
        (
            "J(n.FindAll(x => x > 1).ConvertAll(x => x * 2).GetRange(1, 2)) + n.Exists(x => x == 4) + n.TrueForAll(x => x > 1)",
            "8,10TrueFalse",
        ),
        ("n.Sort((a, b) => b - a); => J(n)", "5,4,3,1,1"),
        ("w.Sort(); w.Reverse(); => J(w)", "pear,kiwi,fig,Apple,apple"),
        ("w.Sort(StringComparer.Ordinal); => J(w)", "Apple,apple,fig,kiwi,pear"),
        (r#"n.Sort(); => n.BinarySearch(4) + " " + n.BinarySearch(2)"#, "3 -3"),
        ("var a = n.ToArray(); a.Reverse().ToList(); Array.Resize(ref a, 7); Array.Clear(a, 0, 1); => J(a)", "0,1,4,1,5,0,0"),
        (
            "var a = new int[7]; n.CopyTo(a, 1); Array.Reverse(a); Array.Copy(a, 1, a, 0, 2); => J(a) + a.GetUpperBound(0)",
            "5,1,1,4,1,3,06",
        ),
        (r#"var a = w.ToArray(); Array.Sort(a); => J(a) + Array.IndexOf(a, "fig")"#, "apple,Apple,fig,kiwi,pear2"),
        (r#"var r = new List<double> { 1 }; => r[0] / 2 + " " + r.Contains(1)"#, "0.5 True"),
        (r#"var a = new ArrayList { 1, "x" }; => a.Add(null) + " " + a.Count + J(a.OfType<string>())"#, "2 3x"),
        (
            "n[5]",
            "!ArgumentOutOfRangeException: Index was out of range. Must be non-negative and less than the size of the collection. (Parameter 'index')",
        ),
        ("n.ToArray()[-1]", "!IndexOutOfRangeException: Index was outside the bounds of the array."),
        (
            "n.GetRange(3, 3)",
            "!ArgumentException: Offset and length were out of bounds for the array or count is greater than the number of elements from index to the end of the source collection.",
        ),
        (
            "foreach (var x in n) n.Add(x); => 0",
            "!InvalidOperationException: Collection was modified; enumeration operation may not execute.",
        ),
        (
            "n.ForEach(x => n.Remove(x)); => 0",
            "!InvalidOperationException: Collection was modified; enumeration operation may not execute.",
        ),
    ];
    assert_after(SAMPLES, &cases);
}

#[test]
fn dictionaries_keep_their_order_and_use_their_comparer() {
    let cases = [
        (r#"d.Remove("b"); d["z"] = 9; d["a"] += 5; => J(d)"#, "[c, 1],[z, 9],[a, 8]"),
        (
            r#"var c = new Dictionary<string, int>(d, StringComparer.OrdinalIgnoreCase); c["B"] = 7; => J(c) + c.ContainsKey("A")"#,
            "[c, 1],[b, 7],[a, 3]True",
        ),
        (
            r#"int v = 5; => d.TryGetValue("q", out v) + " " + v + d.TryGetValue("a", out v) + v + d.ContainsValue(3)"#,
            "False 0True3True",
        ),
        (r#"var keys = d.Keys; d.Add("k", 0); => J(keys) + keys.Count + d.Values.Sum()"#, "c,b,a,k46"),
        ("d.FirstOrDefault(p => p.Value > 9).Value + J(d.OrderBy(p => p.Key).Select(p => p.Key))", "0a,b,c"),
        (r#"J(new SortedDictionary<string, int>(d) { { "B", 0 } })"#, "[a, 3],[b, 2],[B, 0],[c, 1]"),
        (r#"var s = new SortedList<string, int>(d); s.Remove("a"); => s.Keys[1] + s.Values[0] + s.IndexOfKey("c")"#, "c21"),
        (r#"var h = new Hashtable { { 1, "x" } }; => (h[2] == null) + "" + h[1] + h.Contains(1)"#, "TruexTrue"),
        (
            r#"var t = new Dictionary<Tuple<int, string>, int> { { Tuple.Create(1, "a"), 2 } }; => t[new Tuple<int, string>(1, "a")] + J(t)"#,
            "2[(1, a), 2]",
        ),
        (r#"d["q"]"#, "!KeyNotFoundException: The given key 'q' was not present in the dictionary."),
        (r#"d.Add("a", 1); => 0"#, "!ArgumentException: An item with the same key has already been added. Key: a"),
        ("d.ContainsKey(null)", "!ArgumentNullException: Value cannot be null. (Parameter 'key')"),
        (
            r#"foreach (var p in d) d.Add(p.Key + "x", 1); => 0"#,
            "!InvalidOperationException: Collection was modified; enumeration operation may not execute.",
        ),
    ];
    assert_after(SAMPLES, &cases);
}

#[test]
fn sets_queues_and_stacks_behave_as_in_dot_net() {
    let cases = [
        (
            r#"var s = new HashSet<int>(n); => s.Add(3) + "" + s.Add(2) + J(s) + s.IsSupersetOf(n) + s.SetEquals(n)"#,
            "FalseTrue3,1,4,5,2TrueFalse",
        ),
        (
            "var s = new HashSet<int>(n); s.IntersectWith(new[] { 5, 3, 1 }); s.SymmetricExceptWith(new[] { 1, 8, 8 }); => J(s.OrderBy(x => x))",
            "3,5,8",
        ),
        ("var s = new SortedSet<int>(n); s.ExceptWith(new[] { 4 }); => J(s) + s.Max", "1,3,55"),
        ("new HashSet<string>(w, StringComparer.OrdinalIgnoreCase).Count", "4"),
        ("var q = new Queue<int>(n); q.Enqueue(q.Dequeue()); => J(q) + q.Peek() + q.Contains(4)", "1,4,1,5,31True"),
        ("var s = new Stack<int>(n); s.Push(s.Pop() + 1); => J(s.ToArray()) + s.Count", "6,1,4,1,35"),
        ("new Stack<int>().Pop()", "!InvalidOperationException: Stack empty."),
        ("new Queue<int>().Peek()", "!InvalidOperationException: Queue empty."),
    ];
    assert_after(SAMPLES, &cases);
}

#[test]
fn a_comparer_that_changes_its_collection_or_contradicts_itself_does_no_harm() {
    let cases = [
        ("n.Sort((a, b) => { n.Clear(); return 1; }); => 0", "!InvalidOperationException"),
        ("var m = Enumerable.Range(0, 99).ToList(); var i = 0; m.Sort((a, b) => i++ % 3 - 1); => m.Sum()", "4851"),
        ("n.FindIndex(x => { n.Clear(); return false; })", "!InvalidOperationException"),
        (
            "SortedSet<int> s = null; s = new SortedSet<int>(Comparer<int>.Create((a, b) => { s.Clear(); return 1; })); s.UnionWith(n); => 0",
            "!InvalidOperationException",
        ),
    ];
    assert_after(SAMPLES, &cases);
}
