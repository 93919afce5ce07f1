//! Text becomes exactly the value that it spells, and a value changes type exactly or not at all.

use bimlc::types::time::{DAY, LAST_DAY, MINUTE, civil};
use bimlc::types::{DataType, DateOrder, Locale, Mismatch, Value, Vector, cast, convert, parse, parse_column};
use proptest::prelude::*;
use proptest::sample::select;

use crate::support::seeded;

fn kind(name: &str) -> DataType {
    name.parse().unwrap()
}

fn shown(result: Result<Value, Mismatch>) -> String {
    result.map_or_else(|mismatch| format!("{mismatch:?}"), |value| value.to_string())
}

/// `cases` is `text => result`, with ` | ` or a line end between them.
#[track_caller]
fn check(to: &str, locale: Locale, cases: &str) {
    for case in cases.lines().flat_map(|line| line.split(" | ")) {
        let (text, expected) = case.trim().split_once(" => ").unwrap();
        assert_eq!(shown(parse(text, kind(to), &mut { locale })), expected, "{text:?} as {to}");
    }
}

#[test]
fn whole_numbers() {
    check("int", Locale::INVARIANT,
        "007 => 7 | +5 => 5 | -0 => 0 | 5- => -5 | (5) => -5 | −5 => -5 | 5.00 => 5 | 1e3 => 1000 | -2147483648 => -2147483648
        1,234,567 => 1234567 | 12,34,567 => 1234567 | 1 234 => 1234 | 1'234 => 1234 | 2147483648 => Range | 1e99 => Range
        1.5 => Precision | 1,5 => OtherDecimal('.') | 0,123 => OtherDecimal('.') | 1,23,4 => Invalid | 12 34 => Invalid
        - => Invalid | --1 => Invalid | -1- => Invalid | 1e => Invalid | e1 => Invalid | . => Invalid | 0x1F => Invalid | 1:2 => Invalid");
    check("tinyint", Locale::INVARIANT, "255 => 255 | 256 => Range | -1 => Range");
    check(
        "bigint",
        Locale::INVARIANT,
        "-9223372036854775808 => -9223372036854775808 | 9223372036854775808 => Range | 18446744073709551617 => Range",
    );
}

#[test]
fn decimals_and_floats() {
    check(
        "decimal(5,2)",
        Locale::INVARIANT,
        ".5 => 0.50 | 5. => 5.00 | -999.99 => -999.99 | 1.500 => 1.50 | 15e-1 => 1.50 | 1000 => Range | 1.555 => Precision
        1.2.3 => Invalid | 1e-2147483648 => Precision | 0e2147483647 => 0.00 | NaN => Invalid",
    );
    check("money", Locale::INVARIANT, "922337203685477.5807 => 922337203685477.5807 | 922337203685477.5808 => Range");
    check("decimal(38,38)", Locale::INVARIANT, "9 => Range | 0.5 => 0.50000000000000000000000000000000000000");
    check("float", Locale::INVARIANT, "0.1 => 0.1 | -0.0 => -0 | 1E3 => 1000 | -inf => -Infinity | nan => NaN | 1e999 => Range");
    check("real", Locale::INVARIANT, "0.1 => 0.1 | 1e39 => Range");
    let comma = Locale { decimal: Some(','), ..Locale::default() };
    check("float", comma, "1,5 => 1.5 | 0,0 => 0 | 1.234 => 1234 | 1.234,5e1 => Invalid | 1.5 => OtherDecimal(',')");
    check(
        "float",
        Locale::default(),
        "1,234 => UnknownDecimal | 1.234 => UnknownDecimal | 0,234 => 0.234 | 1234,567 => 1234.567 | 1.234.567 => 1234567
        1.234e2 => 123.4",
    );
    let numeric = |text| shown(parse(text, DataType::Numeric, &mut { Locale::INVARIANT }));
    assert_eq!(["001.50", "1e3", "-1e-3", "-0.0", "1e999999"].map(numeric), ["1.50", "1000", "-0.001", "0.0", "Range"]);
}

#[test]
fn dates() {
    for text in ["2021-03-25", "2021/3/25", "20210325", "25.03.2021", "3/25/2021", "25MAR2021", "Thursday, March 25th, 2021"] {
        check("date", Locale::default(), &format!("{text} => 2021-03-25"));
    }
    check(
        "date",
        Locale::default(),
        "2021-03-25T00:00:00.000 => 2021-03-25 | 2021-03-25 00:00:01 => Precision | 2021-02-29 => Invalid | 0000-01-01 => Invalid
        03/04/2021 => UnknownDateOrder | 04/04/2021 => 2021-04-04 | 13/13/2021 => Invalid | 25-Mar-21 => TwoDigitYear
        44280 => Invalid | 25032021 => Invalid | 202103251 => Invalid | 10:30 => Invalid | 2021-03 => Invalid",
    );
    check("date", Locale::EN_US, "3/4/29 => 2029-03-04 | 3/4/30 => 1930-03-04 | 25/3/2021 => OtherDateOrder(Mdy)");
}

#[test]
fn times() {
    check(
        "time(3)",
        Locale::default(),
        "9:05 => 09:05:00 | 12:00 AM => 00:00:00 | 12:30pm => 12:30:00 | 1:02:03,5 p.m. => 13:02:03.5 | 1:02:03.0001 => Precision
        24:00 => Invalid | 13:00 PM => Invalid | 0:30 PM => Invalid | 1:60 => Invalid | 1:005 => Invalid | 1:02:03. => Invalid",
    );
    for text in
        ["2021-03-25T10:30:00Z", "3/25/2021 10:30 AM", "20210325103000", "2021-03-25-10.30.00.000000", "25Mar2021:10:30:00"]
    {
        check("datetime2(0)", Locale::default(), &format!("{text} => 2021-03-25 10:30:00"));
    }
    check(
        "datetime2(7)",
        Locale::default(),
        "9999-12-31 23:59:59.999999900 => 9999-12-31 23:59:59.9999999 | 2021-03-25 10:30:00.00000001 => Precision
        2021-03-25 10:30:00+01:00 => Offset | 2021-03-25-05:00 => Invalid",
    );
    check("datetime", Locale::default(), "2021-03-25 10:30:00.0001 => Precision");
    check("smalldatetime", Locale::default(), "2021-03-25 10:30:01 => Precision");
    check(
        "datetimeoffset(0)",
        Locale::default(),
        "2021-03-25 10:30 -0530 => 2021-03-25 10:30:00-05:30 | 2021-03-25 10:30+01 => 2021-03-25 10:30:00+01:00
        2021-03-25 10:30+14:01 => Invalid | 0001-01-01 00:00+01:00 => Range",
    );
}

#[test]
fn other_types() {
    check("bit", Locale::default(), "1 => 1 | TRUE => 1 | Yes => 1 | f => 0 | 0 => 0 | 2 => Invalid");
    check("nvarchar(2)", Locale::default(), "世界 => 世界 | abc => TooLong");
    check("binary(2)", Locale::default(), "0xAB => ab00 | \\xabcd => abcd | abc => Invalid | zz => Invalid | 010203 => TooLong");
    let guid = "6f9619ff-8b86-d011-b42d-00c04fc964ff";
    for text in [format!("{{{}}}", guid.to_uppercase()), guid.replace('-', "")] {
        check("uuid", Locale::default(), &format!("{text} => {guid}"));
    }
    check("uuid", Locale::default(), &format!("{} => Invalid | {{{guid} => Invalid", guid.replace('f', "g")));
}

#[test]
fn a_conversion_is_exact_or_refused() {
    for (value, to, expected) in [
        (Value::Decimal(1500, 3), "decimal(3,2)", "1.50"),
        (Value::Decimal(1555, 3), "decimal(9,2)", "Precision"),
        (Value::Decimal(i128::from(i64::MAX) + 1, 0), "bigint", "Range"),
        (Value::Decimal(10_i128.pow(37), 0), "decimal(38,10)", "Range"),
        (Value::Decimal(167_772_170_000_000_000_001, 13), "real", "16777218"),
        (Value::Float(0.1), "decimal(9,2)", "0.10"),
        (Value::Float(1.234), "int", "Precision"),
        (Value::Float(1e18), "bigint", "1000000000000000000"),
        (Value::Float(f64::NAN), "money", "Invalid"),
        (Value::Float(1e300), "real", "Range"),
        (Value::Int(2), "bit", "Invalid"),
        (Value::Int(123), "varchar(2)", "TooLong"),
        (Value::Int(1), "date", "Invalid"),
        (Value::Bit(true), "money", "1.0000"),
        (Value::Date(1), "datetime2(0)", "0001-01-02 00:00:00"),
        (Value::DateTime(DAY + 1), "date", "Precision"),
        (Value::DateTimeOffset(DAY, 60), "datetime2(0)", "Offset"),
        (Value::Time(DAY), "time(0)", "Range"),
    ] {
        assert_eq!(shown(convert(value.clone(), kind(to))), expected, "{value:?} to {to}");
    }
}

#[test]
fn a_column_has_null_and_a_fault_where_a_value_does_not_fit() {
    let values = |vector: &Vector| (0..vector.len()).map(|row| vector.get(row).to_string()).collect::<Vec<_>>();
    let (texts, mut faults) = ([Some(" 1 "), None, Some(" "), Some("x"), Some("300")], Vec::new());
    let parsed = parse_column(texts.into_iter(), DataType::Int, &mut Locale::default(), 4, &mut faults);
    assert_eq!(values(&parsed), ["1", "NULL", "NULL", "NULL", "300"]);
    assert_eq!(values(&cast(&parsed, DataType::TinyInt, 5, &mut faults)), ["1", "NULL", "NULL", "NULL", "NULL"]);
    let found: Vec<_> = faults.iter().map(|fault| (fault.row, fault.column, fault.mismatch)).collect();
    assert_eq!(found, [(3, Some(4), Some(Mismatch::Invalid)), (4, Some(5), Some(Mismatch::Range))]);
}

fn typed_value() -> impl Strategy<Value = (DataType, Value<'static>)> {
    let (ticks, most) = (DAY..LAST_DAY * DAY, 10_i128.pow(38) - 1);
    prop_oneof![
        (any::<i64>(), 0..64).prop_map(|(int, shift)| (DataType::BigInt, Value::Int(int >> shift))),
        (-most..=most, 0..127, 0..=38u8).prop_map(|(digits, shift, scale)| (
            DataType::Decimal { precision: 38, scale },
            Value::Decimal(digits >> shift, scale)
        )),
        any::<f64>().prop_map(|float| (DataType::Float, Value::Float(float))),
        (-1e6..1e6).prop_map(|float| (DataType::Float, Value::Float(float))),
        any::<f32>().prop_map(|real| (DataType::Real, Value::Real(real))),
        any::<u128>().prop_map(|bits| (DataType::Uuid, Value::Uuid(bits))),
        prop::collection::vec(any::<u8>(), 1..9).prop_map(|bytes| (DataType::BINARY, Value::Binary(bytes.into()))),
        (0..=LAST_DAY).prop_map(|days| (DataType::Date, Value::Date(days))),
        (0..DAY).prop_map(|ticks| (DataType::Time(7), Value::Time(ticks))),
        ticks.clone().prop_map(|ticks| (DataType::DateTime2(7), Value::DateTime(ticks))),
        (ticks, -840..=840i16).prop_map(|(ticks, offset)| (DataType::DateTimeOffset(7), Value::DateTimeOffset(ticks, offset))),
    ]
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn a_values_text_reads_back((to, value) in typed_value()) {
        let text = value.to_string();
        prop_assert_eq!(parse(&text, to, &mut { Locale::INVARIANT }), Ok(value));
    }

    #[test]
    fn grouped_numbers_read_back(
        cents in 0..10_i128.pow(18),
        shift in 0..60,
        (separator, mark) in select(vec![(",", '.'), (".", ','), ("\u{a0}", ','), ("'", '.')]),
    ) {
        let cents: i128 = cents >> shift;
        let whole = (cents / 100).to_string();
        let groups: Vec<_> = whole.as_bytes().rchunks(3).rev().map(|group| str::from_utf8(group).unwrap()).collect();
        let (text, mut locale) = (format!("-{}{mark}{:02}", groups.join(separator), cents % 100), Locale::default());
        prop_assert_eq!(parse(&text, kind("decimal(18,2)"), &mut locale), Ok(Value::Decimal(-cents, 2)));
        prop_assert_eq!(locale.decimal, Some(mark));
    }

    #[test]
    fn local_dates_read_back_and_are_never_guessed(days in 0..=LAST_DAY, minutes in 0..24 * 60i64, day_first: bool) {
        let ((year, month, day), hour) = (civil(days), minutes / 60);
        let (first, second, order) = if day_first { (day, month, DateOrder::Dmy) } else { (month, day, DateOrder::Mdy) };
        let half = if hour < 12 { "AM" } else { "PM" };
        let text = format!("{first}/{second}/{year:04} {}:{:02} {half}", (hour + 11) % 12 + 1, minutes % 60);
        let read = |date_order| parse(&text, DataType::DateTime2(0), &mut Locale { date_order, ..Locale::default() });
        let right = Ok(Value::DateTime(days * DAY + minutes * MINUTE));
        prop_assert_eq!(&read(Some(order)), &right);
        prop_assert_eq!(read(None), if day > 12 || day == month { right } else { Err(Mismatch::UnknownDateOrder) });
    }

    /// A leading space keeps a text from the quick path.
    #[test]
    fn the_quick_path_agrees_with_the_general_one(
        text in "-?[0-9]{0,20}[.,]?[0-9]{0,4}|[0-9eE.,:/é+ -]{1,12}|20[0-9]{2}-[01][0-9]-[0-3][0-9]([ T][0-2][0-9]:[0-6]0:[0-6]0(\\.[0-9]{0,3}0{0,7})?)?",
        decimal in select(vec![None, Some('.'), Some(',')]),
    ) {
        for to in ["tinyint", "bigint", "decimal(20,2)", "smallmoney", "float", "real", "bit", "date", "datetime", "datetime2(2)"] {
            let read = |text: &str| shown(parse(text, kind(to), &mut Locale { decimal, ..Locale::default() }));
            prop_assert_eq!(read(&text), read(&format!(" {text}")), "as {}", to);
        }
    }
}
