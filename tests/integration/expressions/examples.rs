//! What single expressions give, and why others are refused.

use bimlc::expression::{Expression, Problem, Scope, references, split_assignment};
use bimlc::types::{DataType, Field, Value};

fn compile(text: &str) -> Result<Expression, Problem> {
    let columns = [Field::new("Unit Price", DataType::Money), Field::new("city", DataType::text(Some(30)))];
    Expression::compile(text, &Scope { columns: &columns, variable: &|name| (name == "User::N").then_some(DataType::Int) })
}

fn value(text: &str) -> Result<String, String> {
    let expression = compile(text).unwrap_or_else(|problem| panic!("{text}: {problem:?}"));
    expression.scalar(&|_| Ok(Value::Int(7))).map(|value| value.to_string()).map_err(|error| error.message)
}

#[track_caller]
fn give(cases: &[(&str, &str)]) {
    let found: Vec<_> = cases.iter().map(|&(text, wanted)| (text, value(text), wanted)).collect();
    let wrong: Vec<_> = found.iter().filter(|(_, found, wanted)| found.as_deref() != Ok(wanted)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn operators_bind_as_in_ssis() {
    give(&[
        ("2 + 3 * 4 - 10 / 4", "12"),
        ("20 - 5 - 3", "12"),
        ("-7 / 2", "-3"),
        ("-7 % 4", "-3"),
        ("1 | 6 ^ 3 & 2", "5"),
        ("1 < 2 == 3 < 4", "1"),
        ("TRUE || FALSE && FALSE", "1"),
        ("FALSE ? 1 : FALSE ? 2 : 3", "3"),
        ("(DT_I4)2.6 * 2", "6"),
        ("@[User::N] * -@[User::N]", "-49"),
    ]);
}

#[test]
fn decimals_stay_exact_and_casts_round() {
    give(&[
        ("0.1 + 0.2 == 0.3", "1"),
        ("19.99 * 3", "59.97"),
        ("1.0 / 8", "0.125000000000"),
        ("2147483647L + 1", "2147483648"),
        ("(DT_I4)2.5 + (DT_I4)3.5", "6"),
        ("(DT_NUMERIC,5,2)-1.005", "-1.01"),
        ("(DT_NUMERIC,5,2)1.005e0", "1.01"),
        ("(DT_NUMERIC,5,2)1.0049e0", "1.00"),
        ("(DT_NUMERIC,5,1)\" 12.35 \"", "12.4"),
        ("ROUND(2.675e0, 2)", "2.68"),
        ("CEILING(9.1)", "10.0"),
        ("(DT_CY)10 / 3", "3.3333"),
    ]);
}

#[test]
fn text_is_counted_in_characters() {
    give(&[
        (r#"LEN("Zürich ")"#, "7"),
        (r#"SUBSTRING("Zürich", 2, 3) + RIGHT("Malmö", 2)"#, "ürimö"),
        (r#"UPPER("straße é")"#, "STRAßE É"),
        (r#"FINDSTRING("ééé", "éé", 2)"#, "2"),
        (r#"TOKEN(";a,;b", ",;", 2)"#, "b"),
        (r#"REVERSE("aé\x0041")"#, "Aéa"),
        (r#"RIGHT("000" + (DT_WSTR,3)@[User::N], 3)"#, "007"),
        ("HEX(-1)", "FFFFFFFF"),
    ]);
}

#[test]
fn dates_follow_the_calendar_and_print_as_iso() {
    give(&[
        (r#"DATEADD("month", 1, (DT_DBDATE)"2024-01-31")"#, "2024-02-29 00:00:00"),
        (r#"DATEDIFF("yy", (DT_DATE)"2023-12-31", (DT_DATE)"2024-01-01")"#, "1"),
        (r#"DATEPART("dw", (DT_DBDATE)"2024-03-03")"#, "1"),
        (r#"DATEPART("wk", (DT_DBDATE)"2024-01-07")"#, "2"),
        (r#"(DT_WSTR,30)(DT_DBTIMESTAMP)"3/4/2024 9:30:15.05""#, "2024-03-04 09:30:15.050"),
        (r#"(DT_WSTR,40)(DT_DBTIMESTAMPOFFSET,7)"2024-03-04 09:30:15.1234 -03:30""#, "2024-03-04 09:30:15.1234000 -03:30"),
        (r#"(DT_DBTIMESTAMP)(DT_DBTIMESTAMPOFFSET,0)"2024-03-04 00:30:00 +01:00""#, "2024-03-03 23:30:00"),
    ]);
}

#[test]
fn null_passes_through_and_a_branch_not_taken_cannot_fail() {
    give(&[
        (r#""a" + NULL(DT_WSTR,1)"#, "NULL"),
        ("NULL(DT_BOOL) ? 1 : 2", "NULL"),
        ("NULL(DT_BOOL) || TRUE", "1"),
        ("REPLACENULL(NULL(DT_I4), 0.5)", "0.5"),
        ("REPLACENULL(1, 1 / 0)", "1"),
        ("TRUE ? 1 : 1 / 0", "1"),
        ("FALSE && 1 / 0 == 1", "0"),
    ]);
}

#[test]
fn a_value_that_cannot_be_made_says_why() {
    for (text, reason) in [
        ("2147483647 + 1", "outside the range of int"),
        ("5.0 / 0", "divided by zero"),
        ("(DT_WSTR,2)123", "`123` is too long"),
        (r#"(DT_I4)"12a""#, "`12a` is not a whole number"),
        ("(DT_I1)128", "DT_I1"),
        (r#"(DT_STR,5,1252)"Ω""#, "code page 1252"),
        (r#"DATEADD("yy", 8000, (DT_DBDATE)"2024-01-01")"#, "outside the range"),
        (r#"REPLICATE("ab", 2000000000)"#, "longer than 64 MiB"),
        (r#"REPLACE(REPLICATE("a", 100000), "a", REPLICATE("b", 100000))"#, "longer than 64 MiB"),
    ] {
        let message = value(text).unwrap_err();
        assert!(message.contains(reason), "{text}: {message}");
    }
}

#[test]
fn a_mistake_is_placed_and_explained() {
    for (text, offset, advice) in [
        ("1 + UPER(city)", 4, "did you mean `UPPER`"),
        ("LEN(cty)", 4, "did you mean `city`"),
        ("city + 1", 5, "cast one side"),
        (r#"city = "x""#, 5, "`==` compares"),
        ("(DT_WSTR)city", 1, "(DT_WSTR,50)"),
        ("[Unit Price] % 2", 13, "integers"),
        (r#""c:\dir""#, 0, "a backslash is written"),
        ("@Missing", 0, "no variable `Missing`"),
        ("(1 + 2", 6, "expected `)`"),
    ] {
        let problem = compile(text).unwrap_err();
        assert!(problem.offset == offset && problem.message.contains(advice), "{text}: {problem:?}");
    }
}

#[test]
fn types_are_known_before_any_row() {
    let type_of = |text| compile(text).unwrap().data_type().to_string();
    assert_eq!(type_of(r#"LEFT(city, 3) + "--""#), "nvarchar(5)");
    assert_eq!(type_of("[Unit Price] * 2"), "money");
    assert_eq!(type_of("TRUE ? 100 : 0.25"), "decimal(12,2)");
}

#[test]
fn what_is_too_deep_or_long_is_refused_and_what_is_not_runs() {
    let nested = |(open, close): (&str, &str), depth: usize| format!("{}1{}", open.repeat(depth), close.repeat(depth));
    for shape in [("(", ")"), ("ABS(", ")"), ("FALSE ? 0 : ", ""), ("(DT_I8)", ""), ("0 + ", ""), ("REPLACENULL(", ", 2)")] {
        assert_eq!(value(&nested(shape, 999)).as_deref(), Ok("1"), "{shape:?}");
        assert!(compile(&nested(shape, 10_000)).unwrap_err().message.contains("nested"), "{shape:?}");
    }
    assert_eq!(value(&format!("LEN({}\"a\")", "\"a\" + ".repeat(9_999))).as_deref(), Ok("10000"));
    assert!(compile(&" ".repeat(300_000)).unwrap_err().message.contains("longer than"));
}

#[test]
fn names_are_found_without_a_scope() {
    let found = references("[a b] + c + @[User::N] + [a b] + @M").unwrap();
    assert_eq!((found.columns.join(","), found.variables.join(",")), ("a b,c".into(), "User::N,M".into()));
    assert_eq!(split_assignment("@[User::N] = @N + 1"), Some(("User::N".into(), "@N + 1")));
    assert_eq!(split_assignment("@N == 1"), None);
}
