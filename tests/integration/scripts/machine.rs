//! The languages themselves: operators, statements, classes and exceptions.

use super::{CSharp, VisualBasic, assert_expressions, assert_statements};

#[test]
fn numbers_promote_divide_and_wrap_as_in_csharp() {
    assert_expressions(
        CSharp,
        &[
            ("7 / 2 + \" \" + -7 / 2 + \" \" + -7 % 3 + \" \" + 7 / 2.0", "3 -3 -1 3.5"),
            ("1 / 0", "!DivideByZeroException"),
            ("int.MaxValue + 1", "-2147483648"),
            ("int.MaxValue + 1L", "2147483648"),
            ("(byte)300 + \" \" + (int)-2.9 + \" \" + (char)('a' + 1) + ('a' + 1)", "44 -2 b98"),
            ("0u - 1u", "4294967295"),
            ("(1 << 33) + \" \" + (-8 >> 1) + \" \" + (1L << 33) + \" \" + ~5 + \" \" + ~0u", "2 -4 8589934592 -6 4294967295"),
            (
                "1.10m + 2 + \" \" + 1.50m * 2 + \" \" + 1m / 3 + \" \" + 5.00m / 2",
                "3.10 3.00 0.3333333333333333333333333333 2.50",
            ),
            ("(decimal)0.1 + \" \" + (double)0.1m + \" \" + -1.50m", "0.1 0.1 -1.50"),
            ("decimal.MaxValue + 1", "!OverflowException"),
            ("(true ? 1 : 2.0) / 2", "0.5"),
            ("new[] { 1, 2.5 }[0] / 2", "0.5"),
            ("1 + 2 + \"a\" + 1 + 2 + null + true", "3a12True"),
            ("double.NaN == double.NaN", "False"),
            ("new DateTime(2024, 3, 1) - new DateTime(2024, 2, 1)", "29.00:00:00"),
            ("(new DateTime(2024, 3, 1) + TimeSpan.FromDays(1)).Day", "2"),
            ("$\"{5,3}|{\"a\",-2}|{1.5:0.00}\"", "  5|a |1.50"),
        ],
    );
}

#[test]
fn a_declared_type_converts_what_is_assigned() {
    assert_statements(
        CSharp,
        &[
            ("double x = 1; x = 3; Write(x / 2);", "1.5"),
            ("var x = 1.0; x = 3; Write(x / 2);", "1.5"),
            ("var l = new List<double> { 1 }; Write(l[0] / 2);", "0.5"),
            ("byte b = 255; b++; b += 2; char c = 'a'; c++; Write(b + \"\" + c);", "2b"),
            ("double Half(double n) => n / 2; double One() { return 1; } Write(Half(1) + One() / 4);", "0.75"),
            ("int n = \"1\";", "!InvalidCastException"),
            ("string s = null; s += 1; string t = null; Write(s + (t + 2));", "12"),
            (
                "int? n = null; Write($\"{n + 1}|{n > 0}|{n.HasValue}|{n ?? 4}|{n.GetValueOrDefault()}|{n.ToString()}\");",
                "|False|False|4|0|",
            ),
            ("string s = null; Write(s?.Trim().Length ?? -1); s ??= \"a\"; Write(s?.Insert(0, s?.ToUpper()));", "-1Aa"),
            ("string s = null; Write(s.Length);", "!NullReferenceException"),
        ],
    );
}

#[test]
fn casts_and_patterns_look_at_the_value() {
    assert_statements(
        CSharp,
        &[
            ("object o = \"a\"; Write($\"{o is string}{o is int}{o as string}{o is not null}\");", "TrueFalseaTrue"),
            ("object o = 5; if (o is int n && n > 4) Write(n);", "5"),
            ("object o = \"5\"; Write((int)o);", "!InvalidCastException"),
            ("object o = DBNull.Value; Write((string)o);", "!InvalidCastException"),
            (
                "object o = new[] { 1 }; Write($\"{o is int[]}{o is string[]}{o is IEnumerable<int>}{o is List<int>}\");",
                "TrueFalseTrueFalse",
            ),
            ("Write(1 is Gadget);", "!Unsupported: bimlc does not implement the type `Gadget`"),
            ("Write(5 switch { < 3 => \"low\", >= 3 and < 9 => \"mid\", _ => \"high\" });", "mid"),
            ("Write($\"{1.GetType() == typeof(int)} {\"\".GetType()} {typeof(long).Name}\");", "True System.String Int64"),
        ],
    );
}

#[test]
fn loops_and_closures_keep_their_own_variables() {
    assert_statements(
        CSharp,
        &[
            (
                "var l = new List<Func<int>>(); foreach (var i in new[] { 1, 2 }) l.Add(() => i); foreach (var f in l) Write(f());",
                "12",
            ),
            ("var l = new List<Func<int>>(); for (var i = 0; i < 2; i++) l.Add(() => i); foreach (var f in l) Write(f());", "22"),
            (
                "for (var i = 0; ; i++) { switch (i) { case 0: continue; case 1: case 2: break; default: return; } Write(i); }",
                "12",
            ),
            ("var i = 5; do { Write(i); } while (i < 0); while (true) { if (++i > 6) break; Write(i); }", "56"),
            ("switch (2) { case 1: var n = 1; break; case 2: n = 7; Write(n); break; }", "7"),
            ("var k = 2; Write(Fact(4)); int Fact(int n) => n < 2 ? k : n * Fact(n - 1);", "48"),
            ("var l = new List<int> { 1 }; foreach (var i in l) l.Add(i);", "!InvalidOperationException"),
            (
                "var (a, b) = (1, 2); (a, b) = (b, a); var t = (Low: a, b); Write($\"{t} {t.Low} {t.Item2} {t == (2, 1)}\");",
                "(2, 1) 2 1 True",
            ),
            ("foreach (var (k, v) in new Dictionary<string, int> { [\"a\"] = 1 }) Write(k + v);", "a1"),
            (
                "var o = new { A = 1, B = \"x\" }; Write(o + \" \" + new[] { o, new { A = 1, B = \"x\" } }.Distinct().Count());",
                "{ A = 1, B = x } 1",
            ),
            (
                "string[,] g = { { \"a\", \"b\" }, { \"c\", \"d\" } }; g[0, 1] += \"!\"; Write(g.GetLength(0) + g[1, 0] + g.Length); foreach (var c in g) Write(c);",
                "2c4ab!cd",
            ),
            ("var j = new int[2][]; j[0] = new int[3]; j[0][2]++; Write(j[0].Sum() + \" \" + (j[1] == null));", "1 True"),
            (
                "Write(string.Join(\",\", new[] { \"1\", \"\" }.Select(string.IsNullOrEmpty))); Action<string> w = Write; w.Invoke(\"!\");",
                "False,True!",
            ),
            ("Write(Regex.Matches(\"a1b2\", \"[0-9]\").Cast<Match>().Last().Value);", "2"),
            ("if (int.TryParse(\"7\", out var n) && !int.TryParse(\"x\", out _)) Write(n);", "7"),
        ],
    );
}

#[test]
fn an_iterator_runs_only_as_far_as_it_is_read() {
    let naturals =
        "IEnumerable<int> N() { try { for (var i = 0; ; i++) { Write(\"+\"); yield return i; } } finally { Write(\".\"); } }";
    assert_statements(
        CSharp,
        &[
            (&format!("foreach (var i in N()) {{ if (i == 2) break; Write(i); }} {naturals}"), "+0+1+."),
            (&format!("var q = N().Where(i => i > 0); Write(\"a\"); Write(q.First()); {naturals}"), "a++.1"),
            (
                "IEnumerable<int> D(int n) { if (n == 0) yield break; yield return n--; foreach (var i in D(n)) yield return i; } var d = D(3); Write(d.Sum() + d.Count());",
                "9",
            ),
        ],
    );
}

#[test]
fn a_call_finds_its_overload_and_fills_its_parameters() {
    let overloads = r#"#><#+ string F(int n) => "i"; string F(double n) => "d"; string F(string s) => "s"; string F(object o) => "o";
        string F(params int[] all) => "p" + all.Length;"#;
    assert_statements(
        CSharp,
        &[
            (&format!("Write(F(1) + F(1f) + F(\"\") + F(true) + F(1, 2) + F() + F('c') + F(1L)); {overloads}"), "idsop2p0id"),
            (
                "Write(F(1) + F(1, c: 5) + F(c: 1, a: 2)); #><#+ string F(int a, int b = 2, int c = 3) => $\"{a}{b}{c} \";",
                "123 125 221 ",
            ),
            (
                "var a = new[] { 1, 2 }; Swap(ref a[0], ref a[1]); Write(a[0]); #><#+ void Swap<T>(ref T x, ref T y) { T t = x; x = y; y = t; }",
                "2",
            ),
            ("Write(Get<int>(null) + Get<string>(\"a\")); #><#+ T Get<T>(object o) { return o is T ? (T)o : default(T); }", "0a"),
            (
                "Write(\"a\".Twice() + 2.Twice() + ((string)null).Twice()); #><#+ static class X {
                public static string Twice(this string s) => s + s; public static int Twice(this int n) => n * 2; }",
                "aa4",
            ),
            ("F(1, 2); #><#+ void F(int a) { }", "!Template: `template.F` does not take these arguments"),
        ],
    );
}

#[test]
fn classes_inherit_override_and_keep_statics() {
    let shapes = r#"#><#+
        interface INamed { string Name { get; } }
        abstract class Shape : INamed {
            public static int Count; const int Twice = Once * 2; const int Once = 1;
            protected string name = "shape";
            protected Shape(string name) { this.name = name; Count += Twice; }
            public string Name { get { return name; } set { name = value.ToUpper(); } }
            public abstract double Area { get; }
            public virtual string Describe() => Name + ":" + Area;
            public override string ToString() => Describe();
        }
        partial class Square : Shape { public double Side { get; set; } = 2; public Square() : this("square") { } }
        partial class Square {
            public Square(string name) : base(name) { }
            public override double Area => Side * Side;
            public override string Describe() => "[" + base.Describe() + "]";
            public double this[int times] { get { return Side * times; } set { Side = value / times; } }
        }"#;
    assert_statements(CSharp, &[
        (&format!("Shape s = new Square {{ Side = 3, Name = \"a\" }}; Write($\"{{s}} {{new Square()}} {{Shape.Count}}\"); {shapes}"), "[A:9] [square:4] 4"),
        (&format!("var s = new Square(); s[4] = 2; Write($\"{{s[3]}} {{s is INamed}} {{s.GetType().Name}}\"); {shapes}"), "1.5 True Square"),
        ("P a = new P(); a.X = 1; var b = a; b.X++; Write($\"{a.X}{b.X}{a.Equals(b)}\"); #><#+ struct P { public int X; }", "12False"),
        ("var n = new Names { \"b\", \"a\" }; n.Sort(); Write(n.Joined + n.First()); #><#+ class Names : List<string> { public string Joined => Count + string.Join(\"\", this); }", "2aba"),
        (
            "Write((new M { V = 1 } + new M { V = 2 }).V + \" \" + new HashSet<M> { new M(), new M() }.Count); #><#+ class M { public int V;
                public static M operator +(M a, M b) => new M { V = a.V + b.V };
                public override bool Equals(object o) => o is M m && m.V == V; public override int GetHashCode() => V; }",
            "3 1",
        ),
        ("Write(C.Used); #><#+ static class C { static object Unused = new WebClient(); public static int Used; static C() { Used = 4; } }", "4"),
        ("Write(new B<int>(3).Item); #><#+ class B<T> { public T Item { get; } public B(object item) { Item = (T)item; } }", "3"),
    ]);
}

#[test]
fn a_class_may_declare_conversions_and_unary_operators() {
    let source = "M m = 2; int n = (int)-m; Write(n); #><#+ class M { int v;
        public static implicit operator M(int v) => new M { v = v };
        public static explicit operator int(M m) => m.v;
        public static M operator -(M m) => -m.v; }";
    assert_statements(CSharp, &[(source, "-2")]);
}

#[test]
fn enums_are_named_numbers() {
    let side = "#><#+ [Flags] enum Side { None, Left, Right, Up = 4, Wide = Up * 2 } class C { public Side Side; public bool IsLeft => Side == Side.Left; }";
    assert_statements(
        CSharp,
        &[
            (
                &format!(
                    "var s = Side.Left | Side.Up; Write($\"{{s}} {{(int)s}} {{s.HasFlag(Side.Up)}} {{(Side)8}} {{(s & ~Side.Up)}}\"); {side}"
                ),
                "Left, Up 5 True Wide Left",
            ),
            (
                &format!("var c = new C(); Write($\"{{c.Side}} {{c.IsLeft}} {{c.Side is Side.None}} {{c.Side + 1}}\"); {side}"),
                "None False True Left",
            ),
            (&format!("Write((Side)Enum.Parse(typeof(Side), \"up\", true) + Enum.GetNames(typeof(Side))[1]); {side}"), "UpLeft"),
            (&format!("Side s; Write(Enum.TryParse(\"Right\", out s) + \" \" + s); {side}"), "True Right"),
        ],
    );
}

#[test]
fn exceptions_are_caught_by_their_hierarchy() {
    assert_statements(CSharp, &[
        ("try { int.Parse(\"x\"); } catch (IOException) { Write(1); } catch (SystemException e) { Write(e.GetType().Name); } finally { Write(\".\"); }", "FormatException."),
        ("try { try { throw new ArgumentNullException(\"p\"); } catch (Exception e) when (e.Message == \"\") { } } catch (ArgumentException e) { Write(e.ParamName); }", "p"),
        ("try { throw new InvalidOperationException(\"a\"); } catch { throw; }", "!InvalidOperationException: a"),
        (
            "try { throw new Mine(7, new Exception(\"in\")); } catch (Mine e) { Write(e.Code + e.Message + e.InnerException.Message); }
             #><#+ class Mine : ApplicationException { public int Code; public Mine(int c, Exception e) : base(\"out\", e) { Code = c; } }",
            "7outin",
        ),
        (
            "try { using (R a = new R(1), b = new R(2)) { throw new Exception(); } } catch { Write(\"!\"); }
             #><#+ class R : IDisposable { int n; public R(int n) { this.n = n; } public void Dispose() { Write(n); } }",
            "21!",
        ),
        ("int F() { try { return 1; } finally { Write(0); } } Write(F());", "01"),
        ("try { \"a\".GetTypeCode(); } catch { }", "!Unsupported: bimlc does not implement `String.GetTypeCode`"),
    ]);
}

#[test]
fn what_is_unknown_is_named_once_it_is_reached() {
    assert_statements(
        CSharp,
        &[
            (
                "Write(System.Runtime.GCSettings.IsServerGC);",
                "!Unsupported: bimlc does not implement `System.Runtime.GCSettings.IsServerGC`",
            ),
            ("Math.Frobnicate(1);", "!Unsupported: bimlc does not implement `Math.Frobnicate`"),
            ("if (false) new WebClient().Get(); Write(1);", "1"),
            ("var table = 1; Write(tabel.Name);", "!UnknownName: nothing is named `tabel` here; did you mean `table`?"),
            ("var name = 1; Write(Name);", "!UnknownName: nothing is named `Name` here; did you mean `name`?"),
            ("path = 1;", "!UnknownName: nothing is named `path` here"),
        ],
    );
}

#[test]
fn vb_converts_its_operands() {
    assert_expressions(
        VisualBasic,
        &[
            ("7 / 2 & \" \" & 7 \\ 2 & \" \" & 7.5 \\ 2 & \" \" & 2 ^ 3 & \" \" & 7 Mod 4", "3.5 3 4 8 3"),
            ("(\"1\" + 2) & (\"1\" + \"2\") & (\"10\" > 9) & (\"10\" > \"9\")", "312TrueFalse"),
            ("CInt(2.5) & CInt(\"3.5\") & CInt(True) & CBool(\"0\")", "24-1False"),
            ("(Nothing = \"\") & (Nothing = 0) & (\"\" Is Nothing)", "TrueTrueFalse"),
            ("Integer.MaxValue + 1", "!OverflowException"),
            ("CInt(\"x\")", "!InvalidCastException"),
            ("CDate(\"2024-03-04\") & \"\"", "3/4/2024"),
            ("(\"a12.csv\" Like \"[a-c]#*.cs?\") & (\"d1\" Like \"[!d]*\") & (\"abab\" Like \"*ab\")", "TrueFalseTrue"),
            ("ucase(\" a \".trim) & \"abc\"(1) & string.join(\"\", {1, 2}) & Len(\"ab\")", "Ab122"),
        ],
    );
}

#[test]
fn vb_ignores_case_and_needs_neither_brackets_nor_dim() {
    assert_statements(VisualBasic, &[
        ("If True Then total = 1\nFor i = 5 To 1 Step -2 : TOTAL += i : Next : Write(Total)", "10"),
        ("Dim n As Integer = \"4\" : n = n / 8 + 2 : Write(n)", "2"),
        ("Dim a(2) As Integer : a(1) = 5 : ReDim Preserve a(3) : Write(a(1) & a.Length & a.Sum)", "545"),
        ("Dim d As New Dictionary(Of String, Integer) : d(\"a\") = 1 : d.Item(\"a\") += 1 : Write(d(\"a\") & d.Keys(0) & d.Count())", "2a1"),
        ("Dim n As Integer : If Integer.TryParse(\"7\", n) Then Write(n)", "7"),
        ("For Each i In {1, 2, 3}\nSelect Case i\nCase 1 To 1\nContinue For\nCase Is > 2\nExit For\nEnd Select\nWrite(i)\nNext", "2"),
        ("With New System.Text.StringBuilder\n.Append(\"a\")\nWrite(.ToString & .Length)\nEnd With", "a1"),
        ("year = 3 : Write(year)", "3"),
            ("Dim g = New Object(,) {{1, 2}, {3, 4}}, h = {{5}, {6}} : g(0, 1) = 9 : Write(g(1, 0) & g(0, 1) & h(1, 0))", "396"),
        (
            "Dim n = 1, a = {1} : Bump(n) : Bump(a(0)) : Bump(5) : Write(n & a(0) & Answer & {1, 2}.Select(AddressOf Twice).Sum)
             #><#+ Module M
                 Sub Bump(ByRef x As Integer)
                     x += 1
                 End Sub
                 Function Answer() As Integer
                     Answer = 42
                 End Function
                 Function Twice(x)
                     Return x * 2
                 End Function
             End Module",
            "22426",
        ),
    ]);
}
