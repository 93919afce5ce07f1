//! What the parser accepts, and how it refuses. What the code then does is tested with the interpreter.

use proptest::prelude::*;

use crate::diagnostic::Code;
use crate::script::Outcome;
use crate::script::parse::parse_marked;
use crate::script::tree::{Action, Language, Member, Statement, Unit};

fn parse(source: &str) -> Outcome<Unit> {
    parse_marked(Language::CSharp, source)
}

#[test]
fn valid_code_is_accepted() {
    for source in [
        "if (a) { // note`Tx`}`T \n`else {`= b; `}",
        "switch (a) {`T\n`case 1:`Tx`break;`T\n`default: break; } try {`Tx`}`T `catch {}`T `finally {} do {}`T `while (a);",
        "!extern alias A; global using B; using static C.D; using E = F<int>; [assembly: G(1)] namespace H.I { namespace J { } }",
        "!namespace A; [B] public sealed partial class C<[D] in T> : E<T>, F where T : class?, new() { ~C() { } };",
        "!record A(int B) : C(B); record struct D { } interface E { int F { get; } event G H; } enum I : byte { [J] K = 1, }",
        "!class A { event B C { add { } remove { } } int D<E>.this[int f] => 1; extern static void G(); unsafe int H() { unsafe { *p = 1; } } }",
        "!class A { async Task<(int, string b)[]?> B(in int c, [D] ref E f, int g = 1 << 2) { await using var h = await I(); } }",
        "!#region é \"\n#pragma warning disable\n#if A\nit's no code\n#elif !(A || B) && true != C // why\nclass D { }\n#else\n\"\n#endif\n",
        "again: goto again; switch (a, b) { case (1, 2): goto case 3; case [1, ..]: goto default; }",
        "var a = b[1..^1] >>> 2; var c = d with { E = 1 }; int[] f = [1]; ref int g = ref h; var i = stackalloc int[sizeof(long)];",
        "F(G<A, B>(7), a < b, c > d, typeof(Dictionary<,>), async () => await e, static f => f, new (int, int)[2]);",
    ] {
        parse(source).unwrap_or_else(|stop| panic!("{source}: {stop:?}"));
    }
}

#[test]
fn a_syntax_error_says_what_is_wrong_and_where() {
    for (source, place, message) in [
        ("var a = 1`Tlater", "1", "expected `;`, found the template's text"),
        ("F(a, b;", "b", "expected `)`, found `;`"),
        ("foreach (var a in b) {`Tx`if (c) { }", "{", "this `{` is never closed"),
        ("Tx`}", "}", "this `}` closes nothing"),
        ("if (a) { }`Tx`else { }", "else", "this `else` must come straight after its `if` or `try`, with no text between them"),
        ("switch (a) {`Tx`case 1: break; }", "x", "expected `case` or `default`, found the template's text"),
        ("=a b", "b", "expected `#>` after the value to print, found `b`"),
        ("=a +", "", "expected an expression, found `#>`"),
        ("var class = 1;", "var", "expected `;`, found the keyword `class`"),
        ("var a = \"b\nc\";", "\"b", "this text has no closing quote"),
        (r#"="c:\data""#, r"\d", r#"`\d` is not an escape; write a backslash as `\\`, or begin the string with `@"`"#),
        ("='ab'", "'a", "single quotes hold one character; a string takes double quotes"),
        (r#"=$"{a ? b : c}""#, ": c}", "expected `:`, found a `:` that begins a format; put brackets round the value"),
        ("=99999999999999999999", "99999999999999999999", "this number is outside the range of its type"),
        ("=“a”", "“", "`“` has no meaning in C#"),
        ("=from a in b where c", "", "expected the query's `select` or `group`, found `#>`"),
        ("while (a) F(() => { break; });", "break", "this `break` is not within a loop"),
        ("F() = 1;", "=", "only a variable, a property or an element can be assigned to"),
        ("+class A { Run(); }", "Run", "expected a class, a method, a property or a field, found `Run`"),
        ("#if A`Tx", "#if A", "this `#if` has no `#endif`"),
    ] {
        let stop = parse(source).unwrap_err().0;
        assert_eq!((stop.code, &source[stop.span.unwrap().range()], &*stop.message), (Code::Syntax, place, message), "{source}");
    }
}

#[test]
fn text_belongs_to_the_method_that_is_open_and_otherwise_to_the_template() {
    let unit = parse("Ta`+void F() {`Tb`+}`T `#if X`Tc`#endif`Td").unwrap();
    let texts = |statements: &[Statement]| -> String {
        statements.iter().map(|statement| if let Action::Text(text) = &statement.action { &**text } else { "?" }).collect()
    };
    let [Member::Method { function, .. }] = &unit.members[..] else { panic!("{unit:?}") };
    assert_eq!([texts(&unit.statements), texts(function.body.as_ref().unwrap())], ["a d", "b"]);
}

#[test]
fn deep_nesting_is_refused_and_what_is_allowed_fits_the_stack() {
    for (start, opener, middle, closer, end) in [
        ("=", "(", "1", ")", ""),
        ("=", "- ", "1", "", ""),
        ("=", "(int)", "1", "", ""),
        ("=a", ".b()", "", "", ""),
        ("=a", "?.b", "", "", ""),
        ("=a", " as B", "", "", ""),
        ("=", "a ? b : ", "c", "", ""),
        ("=", "a => { return ", "1", "; }", ""),
        ("=", "$\"{", "1", "}\"", ""),
        ("=new A", "{ B = ", "1", "}", ""),
        ("=a is ", "not ", "null", "", ""),
        ("=from a in b ", "where c ", "", "", "select d"),
        ("=from a in b ", "select a into a ", "", "", "select d"),
        (" ", "{", "", "}", ""),
        (" ", "if (a) ", ";", "", ""),
        (" ", "using var a = b; ", "", "", ""),
        (" ", "A<", "B", ">", " c;"),
        ("!", "class A { ", "", "}", ""),
        ("#if ", "(", "A", ")", "\n#endif"),
    ] {
        let nested = |depth: usize| parse(&[start, &opener.repeat(depth), middle, &closer.repeat(depth), end].concat());
        nested(if opener == "A<" { 50 } else { 300 }).unwrap_or_else(|stop| panic!("{opener}: {stop:?}"));
        assert_eq!(nested(2000).err().map(|stop| stop.0.code), Some(Code::Limit), "{opener}");
    }
    // Neither the brackets nor any one chain is too deep alone.
    let chains = ["=", &"(".repeat(100), "a", &format!("{})", ".b".repeat(100)).repeat(100)].concat();
    assert_eq!(parse(&chains).err().map(|stop| stop.0.code), Some(Code::Limit));
}

#[test]
fn long_flat_code_is_not_nesting() {
    for (start, part, end) in
        [("=1", " + a.b", ""), ("=F(", "a < b, ", "c)"), (" ", "if (a) { } else ", ";"), ("=new[] {", "a + 1,", "}")]
    {
        parse(&[start, &part.repeat(20_000), end].concat()).unwrap_or_else(|stop| panic!("{part}: {stop:?}"));
    }
}

const FRAGMENTS: &str = r#"` `T `= `+ `! ( ) [ ] { } < > , . ; : ? ?. = => - ! a é 1 1e ' " $" @" """ \ /* // #if #else int var new is from in
    select switch case class this operator using not out delegate typeof"#;

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: proptest::test_runner::RngSeed::Fixed(7), ..Default::default() })]

    #[test]
    fn any_text_is_parsed_or_refused_at_a_place_in_it(
        parts in prop::collection::vec(prop::sample::select(FRAGMENTS.split_whitespace().collect::<Vec<_>>()), 0..10),
    ) {
        for source in [parts.join(" "), parts.concat()] {
            if let Err(stop) = parse(&source) {
                prop_assert!(stop.0.span.is_some_and(|span| source.get(span.range()).is_some()), "{stop:?}");
            }
        }
    }
}
