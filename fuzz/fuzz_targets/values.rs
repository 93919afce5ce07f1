//! Any text is refused, or read as one value by every route.

#![no_main]

use std::sync::LazyLock;

use bimlc_fuzz::types::{DataType, DateOrder, Locale, Value, parse, parse_slowly};

const NAMES: &str = "bit tinyint int bigint decimal(9,2) decimal(38,0) decimal(38,38) decimal(max) money real float nvarchar(5) \
    varbinary(max) binary(4) uuid date time(7) time(0) datetime smalldatetime datetime2(7) datetime2(2) datetimeoffset(7)";
static TYPES: LazyLock<Vec<DataType>> = LazyLock::new(|| NAMES.split(' ').map(|name| name.parse().unwrap()).collect());

/// As text, since NaN does not equal itself.
fn shown<E>(result: Result<Value, E>) -> Option<String> {
    result.ok().map(|value| format!("{value:?}"))
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [kind, settings, text @ ..] = data else { return };
    let Ok(text) = str::from_utf8(text) else { return };
    let (to, settings) = (TYPES[usize::from(*kind) % TYPES.len()], usize::from(*settings));
    let given = Locale {
        date_order: [None, Some(DateOrder::Mdy), Some(DateOrder::Dmy)][settings % 3],
        decimal: [None, Some('.'), Some(',')][settings / 3 % 3],
        two_digit_year_max: [None, Some(2049), Some(100), Some(9999)][settings / 9 % 4],
    };
    let mut proved = given;
    let result = parse(text, to, &mut proved);
    assert_eq!(shown(result.clone()), shown(parse_slowly(text, to, &mut { given })), "the fast path differs for {to}");
    if let (DataType::BigInt, Ok(int)) = (to, text.parse()) {
        assert_eq!(result, Ok(Value::Int(int)));
    }
    let Ok(value) = result else { return };
    if let (Value::Float(float), Some('.'), Ok(expected)) = (&value, given.decimal, text.parse::<f64>()) {
        assert!(*float == expected || expected.is_nan(), "{float} is not {expected}");
    }
    let (expected, standard) = (Some(format!("{value:?}")), value.to_string());
    assert_eq!(shown(parse(text, to, &mut proved)), expected, "what it proved changes it as {to}");
    assert_eq!(shown(parse(&standard, to, &mut { Locale::INVARIANT })), expected, "`{standard}` does not read back as {to}");
});
