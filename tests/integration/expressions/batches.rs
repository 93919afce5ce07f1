//! A batch gives what its rows give one by one.

use bimlc::expression::{Expression, Scope, cast_value, cast_vector};
use bimlc::types::{Batch, BatchBuilder, DataType, Field, Value};
use proptest::prelude::*;
use proptest::sample::select;

use crate::support::seeded;

/// Each column's name, type and values. `~` is NULL.
const COLUMNS: [(&str, &str, &str); 9] = [
    ("i", "int", "~|0|1|2|3|-1|7|40|2147483647|-2147483648"),
    ("j", "int", "~|0|1|2|5|-3"),
    ("d", "decimal(9,3)", "~|0|2.5|-0.005|1.125|999999.999"),
    ("m", "money", "~|0|19.99|-2.5"),
    ("f", "float", "~|0|2.675|-0.5|0.1|1e300"),
    ("s", "nvarchar(12)", "~||a|  Ab c |aaa|é,ß;ü|a,b"),
    ("n", "nvarchar(20)", "~|12|-3|2.5| 4 |"),
    ("t", "datetime2(7)", "~|2024-01-31 23:59:59.5|1999-12-31|2024-02-29 01:02:03.0000001|9999-12-31"),
    ("y", "date", "~|2024-03-03|0001-01-01|2023-12-31"),
];

fn fields() -> Vec<Field> {
    COLUMNS.iter().map(|(name, data_type, _)| Field::new(*name, data_type.parse().unwrap())).collect()
}

fn batches() -> impl Strategy<Value = Batch> {
    let row = COLUMNS.map(|(_, _, values)| select(values.split('|').collect::<Vec<_>>()));
    prop::collection::vec(row, 1..10).prop_map(|rows| {
        let mut builder = BatchBuilder::new(fields().iter().map(|field| field.data_type));
        for row in rows {
            for (column, text) in row.into_iter().enumerate() {
                builder.push(column, Some(text).filter(|&text| text != "~").into());
            }
            builder.end_row(0);
        }
        builder.finish()
    })
}

/// For integers, numbers, texts, dates and Booleans: the leaves, and the forms, in which a capital after `#` is a part of that kind.
const GRAMMAR: [(char, &str, &str); 5] = [
    (
        'I',
        "i;j;j;0;1;2",
        "#I + #I;#I - #I;#I * #I;#I / #I;#I % #I;#I & #I;#I ^ #I;-#I;LEN(#S);(DT_I4)#N;(DT_I8)#I;(DT_I2)n;(DT_I4)#B;YEAR(#T);\
         DATEPART(\"wk\", #T);DATEDIFF(\"mi\", #T, #T);DATEDIFF(\"m\", #T, #T);FINDSTRING(#S, #S, #I);TOKENCOUNT(#S, #S);\
         #B ? #I : #I;REPLACENULL(#I, #I)",
    ),
    (
        'N',
        "d;d;m;f;j;1.5;2e0",
        "#N + #N;#N - #I;#N * #N;#N / #N;ABS(#N);ROUND(#N, 2);FLOOR(#N);(DT_NUMERIC,7,2)#N;(DT_NUMERIC,12,5)#N;(DT_CY)#N;\
         (DT_R8)#I;(DT_R4)#N;(DT_NUMERIC,5,1)n;(DT_R8)n;#B ? #N : #I;REPLACENULL(#N, #N)",
    ),
    (
        'S',
        "s;s;n;\"a\";\"\"",
        "#S + #S;UPPER(#S);LOWER(#S);TRIM(#S);LTRIM(#S);RTRIM(#S);REVERSE(#S);LEFT(#S, #I);RIGHT(#S, 2);SUBSTRING(#S, 2, 3);\
         SUBSTRING(#S, #I, #I);REPLACE(#S, \"a\", #S);REPLACE(#S, #S, #S);TOKEN(#S, \", \", #I);(DT_WSTR,8)#N;(DT_WSTR,30)#T;\
         REPLICATE(#S, j);(DT_WSTR,3)#S;(DT_STR,9,1251)#S;(DT_STR,9,1252)#I;(DT_WSTR,5)#B;#B ? #S : #S;REPLACENULL(#S, #S)",
    ),
    (
        'T',
        "t;y",
        "DATEADD(\"m\", #I, #T);DATEADD(\"hh\", #I, #T);(DT_DBDATE)#T;(DT_DBTIMESTAMP)#T;(DT_DBTIMESTAMP2,7)#T;\
         (DT_DATE)(DT_WSTR,30)#T;#B ? #T : #T",
    ),
    (
        'B',
        "j > 0;ISNULL(s);TRUE",
        "#I < #I;#N >= #N;#N == #I;#S <= #S;#S != #S;#T > #T;#B && #B;#B || #B;!#B;ISNULL(#N);#B == #B",
    ),
];

fn grown(kind: char, depth: usize, choices: &mut impl Iterator<Item = usize>) -> String {
    let (_, leaves, forms) = GRAMMAR.into_iter().find(|rule| rule.0 == kind).unwrap();
    let choice = choices.next().unwrap_or(0);
    let options: Vec<&str> = if depth == 0 || choice.is_multiple_of(5) { leaves } else { forms }.split(';').collect();
    let mut pieces = options[choice / 5 % options.len()].split('#');
    let mut text = format!("({}", pieces.next().unwrap());
    for piece in pieces {
        text += &(grown(piece.chars().next().unwrap(), depth - 1, choices) + &piece[1..]);
    }
    text + ")"
}

fn evaluated(text: &str, batch: &Batch) -> Vec<Option<Value<'static>>> {
    let expression = Expression::compile(text, &Scope { columns: &fields(), variable: &|_| None }).unwrap();
    let mut faults = Vec::new();
    let vector = expression.evaluate(batch, &|_| Ok(Value::Null), 3, &mut faults).unwrap();
    assert_eq!(vector.data_type, expression.data_type());
    assert!(faults.iter().all(|fault| fault.column == Some(3) && vector.get(fault.row).is_null()));
    (0..batch.rows).map(|row| faults.iter().all(|fault| fault.row != row).then(|| vector.get(row).into_owned())).collect()
}

/// With variables in place of the columns there is no column to loop over, so each operation takes its plain path.
fn row_by_row(text: &str, batch: &Batch) -> Vec<Option<Value<'static>>> {
    let position = |name: &str| COLUMNS.iter().position(|column| column.0 == name);
    let is_part = |c: char| c.is_alphanumeric() || matches!(c, '_' | '"');
    let word = |piece: &str| format!("{}{piece}", position(piece.trim_end_matches(|c| !is_part(c))).map_or("", |_| "@"));
    let text: String = text.split_inclusive(|c| !is_part(c)).map(word).collect();
    let scope = Scope { columns: &[], variable: &|name| Some(batch.columns[position(name)?].data_type) };
    let expression = Expression::compile(&text, &scope).unwrap();
    (0..batch.rows)
        .map(|row| expression.scalar(&|name| Ok(batch.columns[position(name).unwrap()].get(row).into_owned())).ok())
        .collect()
}

/// An integer expression, evaluated here by code that shares nothing with the product's.
#[derive(Clone, Debug)]
enum Plain {
    Column(usize),
    Arithmetic(&'static str, Box<[Plain; 2]>),
    /// `a < b && c < d ? e : f`, or with `||`.
    Choice(bool, Box<[Plain; 6]>),
    ReplaceNull(Box<[Plain; 2]>),
}

impl Plain {
    fn any() -> impl Strategy<Value = Self> {
        (0..2usize).prop_map(Self::Column).prop_recursive(3, 30, 4, |part| {
            let pair = || prop::array::uniform2(part.clone()).prop_map(Box::new);
            prop_oneof![
                (select(&["+", "-", "*", "/", "%"][..]), pair()).prop_map(|(symbol, pair)| Self::Arithmetic(symbol, pair)),
                (any::<bool>(), prop::array::uniform6(part.clone())).prop_map(|(or, parts)| Self::Choice(or, parts.into())),
                pair().prop_map(Self::ReplaceNull),
            ]
        })
    }

    fn text(&self) -> String {
        match self {
            Self::Column(position) => COLUMNS[*position].0.into(),
            Self::Arithmetic(symbol, pair) => format!("({} {symbol} {})", pair[0].text(), pair[1].text()),
            Self::Choice(or, parts) => {
                let [a, b, c, d, e, f] = parts.each_ref().map(Self::text);
                format!("({a} < {b} {} {c} < {d} ? {e} : {f})", if *or { "||" } else { "&&" })
            }
            Self::ReplaceNull(pair) => format!("REPLACENULL({}, {})", pair[0].text(), pair[1].text()),
        }
    }

    /// `None` is a failure, and `Some(None)` is NULL.
    fn value(&self, row: &[Value]) -> Option<Option<i32>> {
        let both = |parts: &[Self]| Some(parts[0].value(row)?.zip(parts[1].value(row)?));
        Some(match self {
            Self::Column(position) => row[*position].to_string().parse().ok(),
            Self::Arithmetic(symbol, pair) => match (*symbol, both(&pair[..])?) {
                (_, None) => None,
                ("+", Some((a, b))) => Some(a.checked_add(b)?),
                ("-", Some((a, b))) => Some(a.checked_sub(b)?),
                ("*", Some((a, b))) => Some(a.checked_mul(b)?),
                ("/", Some((a, b))) => Some(a.checked_div(b)?),
                (_, Some((a, b))) => Some(i64::from(a).checked_rem(b.into())? as i32),
            },
            Self::Choice(or, parts) => {
                let less = |parts| Some(both(parts)?.map(|(a, b)| a < b));
                let condition = match less(&parts[..2])? {
                    Some(first) if first == *or => Some(first),
                    first => less(&parts[2..4])?.filter(|second| second == or || first.is_some()),
                };
                condition.map_or(Some(None), |holds| parts[if holds { 4 } else { 5 }].value(row))?
            }
            Self::ReplaceNull(pair) => pair[0].value(row)?.map_or_else(|| pair[1].value(row), |value| Some(Some(value)))?,
        })
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn any_expression_gives_a_batch_what_it_gives_each_row(
        kind in 0..GRAMMAR.len(), depth in 1..4usize, choices in prop::collection::vec(0..10_000usize, 40), batch in batches(),
    ) {
        let text = grown(GRAMMAR[kind].0, depth, &mut choices.into_iter());
        prop_assert_eq!(evaluated(&text, &batch), row_by_row(&text, &batch), "{}", text);
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn nulls_branches_and_failures_agree_with_an_independent_evaluator(plain in Plain::any(), batch in batches()) {
        let wanted: Vec<_> = (0..batch.rows).map(|row| plain.value(&batch.row(row)).map(|int| int.map(i64::from).into())).collect();
        prop_assert_eq!(evaluated(&plain.text(), &batch), wanted, "{}", plain.text());
    }

    #[test]
    fn a_column_is_cast_as_its_values_are(batch in batches()) {
        for to in ["bit", "tinyint", "decimal(6,2)", "decimal(38,30)", "float", "nvarchar(19)", "date", "datetime", "datetime2(0)"] {
            let to: DataType = to.parse().unwrap();
            for vector in &batch.columns {
                let mut faults = Vec::new();
                let cast = cast_vector(vector, to, 0, &mut faults);
                for row in 0..batch.rows {
                    let found = faults.iter().all(|fault| fault.row != row).then(|| cast.get(row));
                    prop_assert_eq!(found, cast_value(vector.get(row), to).ok(), "{} to {}", vector.get(row), to);
                }
            }
        }
    }

    #[test]
    fn a_float_rounds_as_its_text_does(digits in -99_999_999..99_999_999i64, places in 0..9i32, scale in 0..7u8) {
        let (text, to) = (format!("{digits}5e-{places}"), DataType::Decimal { precision: 20, scale });
        let exact = cast_value(Value::Decimal(format!("{digits}5").parse().unwrap(), places as u8), to);
        prop_assert_eq!(cast_value(Value::Float(text.parse().unwrap()), to), exact);
    }
}
