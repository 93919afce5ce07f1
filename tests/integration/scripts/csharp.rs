//! What C# means. Every text that `assert_shown` expects was printed by .NET 10 for the same code.

use super::{CSharp, assert_statements};

const SHOW: &str = r#"#><#+ static void Show(params object[] values) { Write(string.Join(" ", values) + "; "); }"#;

/// A line of a case that begins with `+` declares a member.
#[track_caller]
fn assert_shown(cases: &[(&str, &str)]) {
    let whole = |source: &str| {
        let lines =
            source.lines().map(|line| line.trim().strip_prefix('+').map_or(line.into(), |member| format!("#><#+{member}#><#")));
        lines.collect::<Vec<String>>().join("\n") + SHOW
    };
    let cases: Vec<(String, String)> = cases.iter().map(|(source, shown)| (whole(source), format!("{shown}; "))).collect();
    assert_statements(CSharp, &cases.iter().map(|(source, shown)| (&**source, &**shown)).collect::<Vec<_>>());
}

#[test]
fn integers_divide_and_overflow_as_in_dotnet() {
    assert_shown(&[
        ("Show(7 / 2, -7 / 2, 7 % -3, -7 % 3, 7 / 2.0, 7m / 2, 1 / 3 * 3.0);", "3 -3 1 -1 3.5 3.5 0"),
        (
            "int most = int.MaxValue; Show(most + 1, most * 2, -(most + 1), most + 1L, unchecked(most + most));",
            "-2147483648 -2 -2147483648 2147483648 -2",
        ),
        (
            "long most = long.MaxValue; most++;
            Show(most, -2147483648, -9223372036854775808, (-2147483648).GetType().Name);",
            "-9223372036854775808 -2147483648 -9223372036854775808 Int32",
        ),
        ("byte b = 250; b += 10; short s = 32767; s++; Show(b, s, (b + b).GetType().Name);", "4 -32768 Int32"),
        (
            "uint u = 0; u--; Show(u, u + 1, u + 1L, (u + -1).GetType().Name, 3000000000.GetType().Name);",
            "4294967295 0 4294967296 Int64 UInt32",
        ),
        ("int n = 300; double d = -2.9; Show((byte)n, (sbyte)n, (int)d, (long)2.9m, (char)65, (int)'a');", "44 44 -2 2 A 97"),
        (
            "int zero = 0; try { Show(1 / zero); } catch (DivideByZeroException e) { Show(e.Message); }
            Show(double.IsInfinity(1.0 / zero));",
            "Attempted to divide by zero.; True",
        ),
        ("Show(1 << 33, 1L << 33, -8 >> 1, 0xF0000000 >> 4, ~5, 5 & 3, 5 | 3, 5 ^ 3);", "2 8589934592 -4 251658240 -6 1 7 6"),
        ("int n = 1; n <<= 4; n >>= 1; n |= 3; n ^= 1; n %= 7; n *= 5; n /= 2; n &= 6; Show(n);", "6"),
        (r#"char c = 'a'; c++; c += (char)1; Show(c, c + 1, 'a' + 'b', "" + 'a' + 'b', c > 'b');"#, "c 100 195 ab True"),
        (
            "Show(0x1F, 0b101, 1_000, 1e3, .5, 1.50m, 2f, 10UL, 1.5e-2m, 1.10m + 2.205m, 1.0m * 2.50m);",
            "31 5 1000 1000 0.5 1.50 2 10 0.015 3.305 2.500",
        ),
    ]);
}

#[test]
fn operators_bind_as_in_dotnet() {
    assert_shown(&[
        (
            "Show(1 + 2 * 3, 10 - 4 - 3, 100 / 10 / 5, 2 + 3 << 1, 1 | 2 & 4, 6 ^ 3 | 8, 1 < 2 == true, -2 * -3);",
            "7 3 2 10 1 13 True 6",
        ),
        ("Show(true || false && false, !true == false, false & true | true, true ^ true ^ true);", "True True True True"),
        (r#"Show(1 + 2 + "3" + 4 + 5, "a" + null + true, "x" + (1 + 2), "n" + 2 * 3);"#, "3345 aTrue x3 n6"),
        (
            r#"int n = 5; Show(n > 9 ? "big" : n > 3 ? "middle" : "small", n > 3 ? n < 9 ? 1 : 2 : 3, n > 0 ?.5 : 1.5);"#,
            "middle 1 0.5",
        ),
        (
            r#"string none = null; int? absent = null;
            Show(none ?? none ?? "z", absent ?? 1 + 2, none ?? "a" + "b", (absent ?? 0) + 1);"#,
            "z 3 ab 1",
        ),
        ("int a = 1, b; b = a++ + ++a; Show(a, b); a = b = 7; a += a += 1; Show(a, b, a-- - --a);", "3 4; 15 7 2"),
        (
            "var cells = new int[3]; int i = 0; cells[i++] += 5; cells[i] = i = 2; Show(cells[0], cells[1], cells[2], i);",
            "5 2 0 2",
        ),
        ("int a = 5, b = 2; Show((a) - b, (int)-b, (double)a / b, (double)(a / b), (a) + (b), (long)+a);", "3 -2 2.5 2 7 5"),
        (
            "int a = 1, b = 2, c = 3, d = 4; Show(a < b, c > d, a < b == c > d, a >= b, d >> a > a);",
            "True False False False True",
        ),
        (
            r#"object o = 5;
            Show(o is int ? "yes" : "no", o as int? ?? 0, o as string == null, o is int == true, !(o is string));"#,
            "yes 5 True True True",
        ),
        (
            "int calls = 0; Func<bool> hit = () => ++calls > 0; Show(false && hit(), true || hit(), false & hit(), calls);",
            "False True False 1",
        ),
        (
            "int? a = null, b = 2; Show(a + b == null, a < b, a >= b, a != b, b * 2, b.HasValue, a.GetValueOrDefault());",
            "True False False True 4 True 0",
        ),
        (
            r#"string s = null; int[] n = null; Show(s?.Trim().Length == null, s?.Length ?? -1, n?[0] ?? 9, "ab"?[1]);
            s ??= "x"; s ??= "y"; Show(s!.Length, s);"#,
            "True -1 9 b; 1 x",
        ),
        ("Show((true ? 1 : 2.5) / 2, (false ? 1L : 2).GetType().Name);", "0.5 Int64"),
    ]);
}

#[test]
fn text_is_read_as_in_dotnet() {
    assert_shown(&[
        (
            r#"Show("a\tb".Length, @"c:\x""y", "\u0041\x42\0".Length, '\'', "\\n", "\uD83D\uDE00".Length, "// no /* comment");"#,
            r#"3 c:\x"y 3 ' \n 2 // no /* comment"#,
        ),
        (
            r#"int n = 42;
            Show($"{n,5}|{n,-5}|{n:D4}|{{n}}|{(n > 1 ? "a" : "b")}|{$"{n + 1}"}", $@"\{n}""", $"{new[] { 1, 2 }[1]:0.0}");"#,
            r#"   42|42   |0042|{n}|a|43 \42" 2.0"#,
        ),
        (
            "var @class = 1; var from = 2; var select = 3; var größe = 4;
            Show(@class + from + select + größe, nameof(from), nameof(String.Length));",
            "10 from Length",
        ),
        (
            r#"Show("""a "b" c""", global::System.Math.Abs(-1), default(int), default(string) == null, typeof(int).Name);"#,
            r#"a "b" c 1 0 True Int32"#,
        ),
    ]);
}

#[test]
fn closures_capture_variables() {
    assert_shown(&[
        (
            "var all = new List<Func<int>>(); for (int i = 0; i < 3; i++) all.Add(() => i);
            foreach (var f in all) Show(f());",
            "3; 3; 3",
        ),
        (
            "var all = new List<Func<int>>(); foreach (var i in new[] { 1, 2, 3 }) all.Add(() => i);
            foreach (var f in all) Show(f());",
            "1; 2; 3",
        ),
        (
            "var all = new List<Func<int>>(); for (int i = 0; i < 3; i++) { int copy = i; all.Add(() => copy); }
            Show(all[0](), all[2]());",
            "0 2",
        ),
        ("int n = 1; Action twice = () => n *= 2; twice(); n++; twice(); Show(n);", "6"),
        ("Func<int, Func<int, int>> add = a => b => a + b; Show(add(1)(2), add.Invoke(5)(5));", "3 10"),
        ("Func<int, int> f = null; f = n => n < 2 ? 1 : n * f(n - 1); Show(f(5));", "120"),
        (
            "Func<int, int> f = delegate(int x) { return x + 1; }; Func<int, int> g = delegate { return 7; };
            Show(f(1), g(1));",
            "2 7",
        ),
        (
            "Show(Twice(4)); int Twice(int x) => x * 2; int total = 0; void Add(int x = 3) { total += x; } Add();
            Add(x: 4); Show(total);",
            "8; 7",
        ),
        ("int least = 1; var big = new[] { 1, 2, 3 }.Where(n => n > least); least = 2; Show(big.Count());", "1"),
        (r#"Action a = () => Show("a"); Action b = () => Show("b"); a += b; a(); a -= b; a();"#, "a; b; a"),
    ]);
}

#[test]
fn control_flows_as_in_dotnet() {
    assert_shown(&[
        (
            r#"for (int i = 0; i < 5; i++) { switch (i) { case 0: case 1: Show("low"); break; default: Show("other"); break;
            case 3: continue; } Show(i); }"#,
            "low; 0; low; 1; other; 2; other; 4",
        ),
        (
            r#"foreach (var s in new[] { "a", "B", null }) switch (s) { case "a": Show(1); break; case null: Show(2); break;
            case "b": default: Show(3); break; }"#,
            "1; 3; 2",
        ),
        (
            "switch (DayOfWeek.Monday) { case DayOfWeek.Sunday: int n = 1; break; case DayOfWeek.Monday: n = 2; Show(n);
            break; }",
            "2",
        ),
        (
            "int i = 0; do { if (++i == 2) continue; Show(i); } while (i < 3); while (true) { if (i-- == 0) break; }
            Show(i);",
            "1; 3; -1",
        ),
        (
            r#"for (int i = 0, j = 5; i < j; i++, j--) Show(i * j); for (;;) break; if (true) if (false) Show("a");
            else Show("b");"#,
            "0; 4; 6; b",
        ),
        (r#"int F() { int n = 1; try { return n; } finally { n = 2; Show("finally"); } } Show(F());"#, "finally; 1"),
        ("for (int i = 0; i < 3; i++) try { if (i == 0) continue; if (i == 1) break; } finally { Show(i); }", "0; 1"),
        (
            r#"try { try { throw new ArgumentException("a"); } catch (FormatException) { Show("no"); }
            finally { Show("inner"); } } catch (Exception e) when (e.Message == "b") { Show("no"); }
            catch (SystemException e) { Show(e.GetType().Name); }"#,
            "inner; ArgumentException",
        ),
        (
            r#"try { try { throw new Exception("a"); } catch { throw; } } catch (Exception e) { Show(e.Message); }
            try { try { throw new Exception("b"); } finally { throw new Exception("c"); } }
            catch (Exception e) { Show(e.Message); }"#,
            "a; c",
        ),
        (
            r#"string s = null; try { Show(s.Length); } catch (NullReferenceException) { Show("null"); }
            try { Show(s ?? throw new Exception("none")); } catch (Exception e) { Show(e.Message); }"#,
            "null; none",
        ),
        (
            r#"using (var a = new R("a")) using (new R("b")) Show("in"); { using var c = new R("c"); Show("last"); }
            Show("out");
            + class R : IDisposable { string name; public R(string name) { this.name = name; }
            + public void Dispose() { Show(name); } }"#,
            "in; b; a; last; c; out",
        ),
        (
            r#"foreach (var n in Count()) { Show(n); if (n == 2) break; } Show(None().Count());
            + IEnumerable<int> Count() { try { for (int i = 1; ; i++) { Show("make"); yield return i; } }
            + finally { Show("end"); } } IEnumerable<int> None() { yield break; }"#,
            "make; 1; make; 2; end; 0",
        ),
        ("var gate = new object(); lock (gate) { const int n = 2; Show(n); }", "2"),
    ]);
}

#[test]
fn patterns_and_tuples_match_as_in_dotnet() {
    assert_shown(&[
        (
            r#"foreach (var o in new object[] { 1, 20, "s", 2.5, null }) switch (o) { case int n when n > 9: Show("big");
            break; case int n: Show(n); break; case string _: Show("text"); break; case null: Show("null"); break;
            default: Show("other"); break; }"#,
            "1; big; text; other; null",
        ),
        (
            r#"foreach (var n in new[] { -1, 0, 5, 50 }) Show(n switch { < 0 => "minus", 0 or 1 => "bit", > 1 and <= 9 => "digit", _ => "more" });"#,
            "minus; bit; digit; more",
        ),
        (
            r#"object o = "abc"; if (o is string s && s.Length > 2) Show(s); if (!(o is int n)) Show("no");
            Show(o is not null, o is "abc", o is 5, o is > 5);"#,
            "abc; no; True True False False",
        ),
        (
            "var day = DayOfWeek.Sunday; Show(day is DayOfWeek.Saturday or DayOfWeek.Sunday, day is DayOfWeek.Monday);",
            "True False",
        ),
        ("object o = new ArgumentException(); Show(o switch { FormatException => 1, ArgumentException => 2, _ => 3 });", "2"),
        (
            r#"object o = "abc";
            Show(o is string { Length: 3 } s ? s : "no", o is string { Length: > 3 }, o is { }, 4 switch { var n when n > 3 => n, _ => 0 });"#,
            "abc False True 4",
        ),
        (r#"Show((1, "a") switch { (0, _) => "zero", (1, var s) => s, _ => "other" });"#, "a"),
        (r#"try { Show(3 switch { 1 => "one" }); } catch (InvalidOperationException) { Show("none"); }"#, "none"),
        (
            r#"Show(int.TryParse("12", out var a), a, int.TryParse("x", out int b), b, int.TryParse("1", out _)); _ = a;"#,
            "True 12 False 0 True",
        ),
        (
            r#"var t = (1, Name: "a"); Show(t.Item1, t.Name, t, t == (1, "a")); var (x, y) = (1, 2); (x, y) = (y, x);
            Show(x, y);"#,
            "1 a (1, a) True; 2 1",
        ),
        (
            r#"foreach (var (key, value) in new Dictionary<string, int> { ["a"] = 1 }) Show(key, value);
            (int a, _) = (3, 4); Show(a);"#,
            "a 1; 3",
        ),
        (
            r#"(int Low, string High) Both() => (1, "z"); var both = Both(); Show(both.Low, both.High);
            var all = new List<(int Id, string Name)> { (1, "a") }; Show(all[0].Name);"#,
            "1 z; a",
        ),
    ]);
}

#[test]
fn arrays_and_initializers_are_built_as_in_dotnet() {
    assert_shown(&[
        (
            "double[] d = { 1, 2, }; var jagged = new int[2][]; jagged[0] = new int[] { 4 };
            Show(d[0] / 2, jagged[0][0], jagged[1] == null, new[] { 1, 2.5 }[0] / 2);",
            "0.5 4 True 0.5",
        ),
        (
            r#"string[,] pairs = { { "a", "b" }, { "c", "d" }, { "e", "f" } };
            Show(pairs[2, 0], pairs.GetLength(0), pairs.Length, new int[,] { { 1, 2 } }[0, 1]); var grid = new int[2, 3];
            grid[1, 2] = 5; Show(grid[1, 2]);"#,
            "e 3 6 2; 5",
        ),
        (
            r#"var map = new Dictionary<string, List<int>> { { "a", new List<int> { 1, 2 } } };
            List<int> more = new() { 3 }; map["b"] = new List<int>(); Show(map["a"][1], more[0], map["b"].Count);"#,
            "2 3 0",
        ),
        (
            r#"var name = "n"; var o = new { name, name.Length, Twice = 2 };
            Show(o, o.Equals(new { name, Length = 1, Twice = 2 }));"#,
            "{ name = n, Length = 1, Twice = 2 } True",
        ),
        (
            r#"var p = new P { Name = "a", Tags = { "x", "y" } }; Show(p.Name, p.Tags.Count, p.Size);
            + class P { public string Name { get; set; } public List<string> Tags { get; } = new List<string>();
            + public int Size; }"#,
            "a 2 0",
        ),
    ]);
}

#[test]
fn classes_behave_as_in_dotnet() {
    assert_shown(&[
        (
            r#"A a = new B(); Show(a.Say(), a is B, a);
            + abstract class A { protected A(int n) { Show("A" + n); } public abstract string Name { get; }
            + public virtual string Say() { return "I am " + Name; } }
            + class B : A { public B() : this(1) { Show("B"); } B(int n) : base(n + 1) { }
            + public override string Name => "b"; public override string Say() => base.Say() + "!";
            + public override string ToString() => "a B"; }"#,
            "A2; B; I am b! True a B",
        ),
        (
            "var a = new S { X = 1 }; var b = a; b.X = 2; var c = new C { X = 1 }; var d = c; d.X = 2;
            Show(a.X, c.X, a.Equals(new S { X = 1 }));
            + struct S { public int X; } class C { public int X; }",
            "1 2 True",
        ),
        (
            r#"int a = 1, b = 2; Swap(ref a, ref b);
            Show(a, b, Sum(), Sum(1, 2), Sum(new[] { 3 }), Kind(1), Kind(1.0), Kind("s"), Kind(1L));
            + void Swap<T>(ref T a, ref T b) { var t = a; a = b; b = t; } int Sum(params int[] all) => all.Sum();
            + string Kind(int n) => "int"; string Kind(double n) => "double"; string Kind(object n) => "object";"#,
            "2 1 0 3 3 int double object double",
        ),
        (
            r#"var t = new T(); t[2] = "x"; t.Size = -4; Show(t[2], t.Size, T.Made, T.Inner.Limit);
            + class T { public static int Made; static T() { Made = 10; } public T() { Made++; } int size;
            + public int Size { get { return size; } set { size = Math.Abs(value); } } string[] cells = new string[3];
            + public string this[int i] { get => cells[i]; set => cells[i] = value + i; }
            + public static class Inner { public const int Limit = 3; } }"#,
            "x2 4 11 3",
        ),
        (
            "Show(E.B, (int)E.C, (E)1, E.A < E.C, (E)9, E.A + 1, default(E));
            + enum E { A, B, C = B + 4, }",
            "B 5 B True 9 B A",
        ),
        (
            "var both = F.Read | F.Write; Show(both, both.HasFlag(F.Read), (both & F.Run) == 0);
            + [Flags] enum F { None = 0, Read = 1, Write = 1 << 1, Run = 4 }",
            "Read, Write True True",
        ),
        (
            r#"var box = new Box<string>("a"); IHas has = box; Show(box.Value, has.Count(), new Box<int>(2).Value + 1);
            + interface IHas { int Count(); } class Box<T> : IHas where T : IComparable<T> { public T Value { get;
            + private set; } public Box(T value) { Value = value; } int IHas.Count() => 1; }"#,
            "a 1 3",
        ),
        (
            "var sum = new M(1) + new M(2); sum += new M(4); Show(sum.N, sum == new M(7), sum != new M(7), (-sum).N);
            + class M { public int N; public M(int n) { N = n; } public static M operator +(M a, M b) => new M(a.N + b.N);
            + public static M operator -(M a) => new M(-a.N); public static bool operator ==(M a, M b) => a.N == b.N;
            + public static bool operator !=(M a, M b) => !(a == b); }",
            "7 True False -7",
        ),
        (
            "M m = 5; Show(m.N, (int)m + 1);
            + class M { public int N; public static implicit operator M(int n) => new M { N = n };
            + public static explicit operator int(M m) => m.N; }",
            "5 6",
        ),
        (
            "var bell = new Bell(); bell.Ring(); bell.Rung += n => Show(n); bell.Rung += Hear; bell.Ring();
            + delegate void Heard(int n); void Hear(int n) { Show(-n); } class Bell { public event Heard Rung;
            + public void Ring() { Rung?.Invoke(3); } }",
            "3; -3",
        ),
        (
            r#"var p = new P(); p.Run(); Show(p.A + p.B);
            + partial class P { public int A = 1; partial void Hook(); partial void Other(); public void Run() { Hook();
            + Other(); } } partial class P { public int B = 2; partial void Hook() { Show("hook"); } }"#,
            "hook; 3",
        ),
        (
            r#"try { throw new Mine(3); } catch (Mine e) { Show(e.Message, e.Number); }
            + class Mine : Exception { public int Number; public Mine(int n) : base("mine " + n) { Number = n; } }"#,
            "mine 3 3",
        ),
    ]);
}

#[test]
fn queries_give_what_dotnet_gives() {
    assert_shown(&[
        (
            r#"Show(string.Join(",", from n in new[] { 3, 1, 4, 1, 5 }
            where (n > 1) orderby n % 2, n descending select (n) * 2));"#,
            "8,10,6",
        ),
        (
            r#"Show(string.Join(",", from a in new[] { 1, 2 } from b in new[] { a, 10 }
            let sum = a + b let twice = sum * 2 where sum > 2 select a + ":" + twice));"#,
            "1:22,2:8,2:24",
        ),
        (
            r#"var words = new[] { "ox", "cat", "be" };
            Show(string.Join(",", from w in words group w.ToUpper() by w.Length into g orderby g.Key descending select g.Key + string.Concat(g)));"#,
            "3CAT,2OXBE",
        ),
        (
            r#"var words = new[] { "ox", "cat", "be" }; Show(string.Join(",", from n in new[] { 2, 3, 4 }
            join w in words on n equals w.Length select n + w));"#,
            "2ox,2be,3cat",
        ),
        (
            r#"var words = new[] { "ox", "cat" }; Show(string.Join(",", from n in new[] { 2, 4 }
            join w in words on n equals w.Length into all from w in all.DefaultIfEmpty() select n + (w ?? "-")));"#,
            "2ox,4-",
        ),
        (
            r#"Show(string.Join(",", from int n in new object[] { 1, 2 }
            select n + 1 into m select (from k in Enumerable.Range(1, m) let both = k * m select both).Sum()));"#,
            "6,18",
        ),
    ]);
}

#[test]
fn what_is_not_implemented_is_an_error_only_when_it_is_reached() {
    assert_statements(
        CSharp,
        &[
            ("if (false) { checked { } goto end; } end: Write(true ? 1 : await Later());", "1"),
            ("Write(checked(1 + 1));", "!Unsupported: bimlc does not implement `checked`"),
            ("goto end; end: ;", "!Unsupported: bimlc does not implement `goto`"),
            (r#"Write("abc"[^1]);"#, "!Unsupported: bimlc does not implement an index from the end with `^`"),
        ],
    );
}
