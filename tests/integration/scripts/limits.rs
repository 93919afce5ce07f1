//! A script that would not end is stopped, and one that is only large is not.

use super::{CSharp, assert_statements};

const TOO_DEEP: &str = "!Limit: the script's calls or values are nested too deeply";
const TOO_LARGE: &str = "!Limit: the script needs more than";

#[test]
fn neither_catch_nor_finally_holds_the_step_limit() {
    let endless = "while (true) { try { while (true) { } } catch { } finally { throw new Exception(); } }";
    assert_statements(CSharp, &[(endless, "!Limit: the template has not ended")]);
}

#[test]
fn endless_recursion_does_not_overflow_the_stack() {
    assert_statements(
        CSharp,
        &[
            ("Func<int, int> f = null; f = n => f(n + 1) + 1; f(0);", TOO_DEEP),
            ("Write(new A()); #><#+ class A { public override string ToString() => $\"{this}\"; }", TOO_DEEP),
            ("new A(); #><#+ class A { A next = new A(); }", TOO_DEEP),
            ("new A(); #><#+ class A : B { } class B : A { }", TOO_DEEP),
            ("S s; #><#+ struct S { S inner; }", TOO_DEEP),
            ("Write(P); #><#+ int P => P;", TOO_DEEP),
            ("int Sum(int n) => n == 0 ? 0 : n + Sum(n - 1); Write(Sum(3000));", "4501500"),
        ],
    );
}

#[test]
fn a_long_chain_is_dropped_without_recursion() {
    let node = "#><#+ class N { public N Next; }";
    assert_statements(
        CSharp,
        &[
            (&format!("N n = null; for (var i = 0; i < 30000; i++) n = new N {{ Next = n }}; n = null; {node}"), ""),
            (&format!("N first = new N(), n = first; for (var i = 0; i < 30000; i++) n = n.Next = new N(); {node}"), ""),
            ("object o = null; for (var i = 0; i < 30000; i++) o = new List<object> { o };", ""),
            ("Func<int> f = null; for (var i = 0; i < 30000; i++) { var g = f; f = () => g(); }", ""),
        ],
    );
}

#[test]
fn memory_is_refused_before_it_is_taken() {
    assert_statements(
        CSharp,
        &[
            ("var a = new long[2000000000];", TOO_LARGE),
            ("var a = new int[100000, 100000];", TOO_LARGE),
            ("var s = $\"{1,2000000000}\";", TOO_LARGE),
            (
                "var s = \"x\"; try { while (true) s = $\"{s}{s}{s}{s}{s}{s}{s}{s}{s}{s}{s}{s}{s}{s}{s}{s}\"; } catch { }",
                TOO_LARGE,
            ),
        ],
    );
}

#[test]
fn appending_to_a_string_in_a_loop_stays_within_the_limits() {
    let line = "var line = new string('x', 100);";
    assert_statements(
        CSharp,
        &[
            (
                &format!("{line} var s = \"\"; for (var i = 0; i < 30000; i++) {{ s += line; s = s + 1 + 2; }} Write(s.Length);"),
                "3060000",
            ),
            (
                &format!(
                    "{line} var s = \"\"; for (var i = 0; i < 5000; i++) s += s.Length > 0 ? line : \"-\"; Write(s.Length);"
                ),
                "499901",
            ),
            (
                "var s = new string('x', 300); s += \"a\"; var t = s; s += (s += \"b\").Length; Write(s.Substring(300) + t.Length);",
                "a302301",
            ),
        ],
    );
}
