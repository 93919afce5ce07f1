//! The functions: their names, what they take, and the type that each gives.

use super::check::{common_type, exactly, explicit_cast};
use super::dates::Part;
use super::node::{Node, Operation, Strict};
use super::text::{length_of, text_type};
use super::type_names::Target;
use super::{Problem, arithmetic};
use crate::diagnostic::nearest;
use crate::types::{DataType, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Abs,
    Ceiling,
    Floor,
    Round,
    Sign,
    Exp,
    Ln,
    Log,
    Power,
    Sqrt,
    Square,
    CodePoint,
    FindString,
    /// Whether a negative number has 64 bits, rather than 32.
    Hex(bool),
    Left,
    Right,
    Substring,
    Len,
    Lower,
    Upper,
    LTrim,
    RTrim,
    Trim,
    Replace,
    Replicate,
    Reverse,
    Token,
    TokenCount,
    DateAdd(Part),
    DateDiff(Part),
    DatePart(Part),
    GetDate,
    GetUtcDate,
    IsNull,
    ReplaceNull,
}

#[derive(Clone, Copy, Debug)]
enum Parameter {
    Any,
    Number,
    /// Any number, taken as a float.
    Float,
    Integer,
    Text,
    /// A date, or text that is cast to one.
    Date,
    /// A literal, which becomes part of the function.
    DatePart,
}

#[derive(Debug)]
pub struct Signature(&'static str, Function, &'static [Parameter]);

const SIGNATURES: &[Signature] = {
    use Function as F;
    use Parameter::{Any, Date, DatePart, Float, Integer, Number, Text};
    &[
        Signature("ABS", F::Abs, &[Number]),
        Signature("CEILING", F::Ceiling, &[Number]),
        Signature("FLOOR", F::Floor, &[Number]),
        Signature("ROUND", F::Round, &[Number, Integer]),
        Signature("SIGN", F::Sign, &[Float]),
        Signature("EXP", F::Exp, &[Float]),
        Signature("LN", F::Ln, &[Float]),
        Signature("LOG", F::Log, &[Float]),
        Signature("POWER", F::Power, &[Float, Float]),
        Signature("SQRT", F::Sqrt, &[Float]),
        Signature("SQUARE", F::Square, &[Float]),
        Signature("CODEPOINT", F::CodePoint, &[Text]),
        Signature("FINDSTRING", F::FindString, &[Text, Text, Integer]),
        Signature("HEX", F::Hex(false), &[Integer]),
        Signature("LEFT", F::Left, &[Text, Integer]),
        Signature("RIGHT", F::Right, &[Text, Integer]),
        Signature("SUBSTRING", F::Substring, &[Text, Integer, Integer]),
        Signature("LEN", F::Len, &[Text]),
        Signature("LOWER", F::Lower, &[Text]),
        Signature("UPPER", F::Upper, &[Text]),
        Signature("LTRIM", F::LTrim, &[Text]),
        Signature("RTRIM", F::RTrim, &[Text]),
        Signature("TRIM", F::Trim, &[Text]),
        Signature("REPLACE", F::Replace, &[Text, Text, Text]),
        Signature("REPLICATE", F::Replicate, &[Text, Integer]),
        Signature("REVERSE", F::Reverse, &[Text]),
        Signature("TOKEN", F::Token, &[Text, Text, Integer]),
        Signature("TOKENCOUNT", F::TokenCount, &[Text, Text]),
        Signature("DATEADD", F::DateAdd(Part::Day), &[DatePart, Integer, Date]),
        Signature("DATEDIFF", F::DateDiff(Part::Day), &[DatePart, Date, Date]),
        Signature("DATEPART", F::DatePart(Part::Day), &[DatePart, Date]),
        Signature("DAY", F::DatePart(Part::Day), &[Date]),
        Signature("MONTH", F::DatePart(Part::Month), &[Date]),
        Signature("YEAR", F::DatePart(Part::Year), &[Date]),
        Signature("GETDATE", F::GetDate, &[]),
        Signature("GETUTCDATE", F::GetUtcDate, &[]),
        Signature("ISNULL", F::IsNull, &[Any]),
        Signature("REPLACENULL", F::ReplaceNull, &[Any, Any]),
    ]
};

impl Parameter {
    fn description(self) -> &'static str {
        match self {
            Self::Any => "a value",
            Self::Number | Self::Float => "a number",
            Self::Integer => "an integer",
            Self::Text => "text",
            Self::Date => "a date",
            Self::DatePart => "a date part in quotes, such as \"day\"",
        }
    }
}

impl Signature {
    pub fn named(name: &str, offset: usize) -> Result<&'static Self, Problem> {
        SIGNATURES.iter().find(|signature| signature.0.eq_ignore_ascii_case(name)).ok_or_else(|| {
            let near = match name.to_ascii_uppercase().as_str() {
                "COALESCE" | "IFNULL" | "NVL" => Some("REPLACENULL"),
                "CHARINDEX" => Some("FINDSTRING"),
                "LENGTH" => Some("LEN"),
                _ => nearest(name, SIGNATURES.iter().map(|signature| signature.0)),
            };
            let hint = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
            Problem::new(offset, format!("there is no function `{name}`{hint}"))
        })
    }

    pub fn check_count(&self, count: usize, offset: usize) -> Result<(), Problem> {
        let &Self(name, function, parameters) = self;
        let message = match parameters.len() {
            wanted if wanted == count => return Ok(()),
            _ if function == Function::IsNull => "ISNULL tests one value; `REPLACENULL(a, b)` replaces a NULL".into(),
            1 => format!("{name} takes 1 argument, not {count}"),
            wanted => format!("{name} takes {wanted} arguments, not {count}"),
        };
        Err(Problem::new(offset, message))
    }

    pub fn check(&self, arguments: Vec<Node>) -> Result<Node, String> {
        let &Self(name, mut function, parameters) = self;
        let mut operands = Vec::new();
        for (position, (argument, parameter)) in (1..).zip(arguments.into_iter().zip(parameters)) {
            let from = argument.data_type;
            operands.push(match (parameter, &argument.operation) {
                (Parameter::DatePart, Operation::Literal(Value::Text(text))) => {
                    let part = Part::named(text).ok_or_else(|| {
                        format!("\"{text}\" is not a date part; use one such as \"year\", \"month\", \"day\" or \"hour\"")
                    })?;
                    if let Function::DateAdd(slot) | Function::DateDiff(slot) | Function::DatePart(slot) = &mut function {
                        *slot = part;
                    }
                    continue;
                }
                (Parameter::Any, _) => argument,
                (Parameter::Number, _) if from.is_number() => argument.bounded(),
                (Parameter::Float, _) if from.is_number() => argument.converted(DataType::Float),
                (Parameter::Integer, _) if from.integer_range().is_some() => argument,
                (Parameter::Integer, _) if arithmetic::is_whole(from) => argument.converted(DataType::BigInt),
                (Parameter::Text, _) if from.is_text() => argument,
                (Parameter::Text, _) if function == Function::Len && matches!(from, DataType::Binary { .. }) => argument,
                (Parameter::Date, _) if from.is_text() => argument.cast(DataType::DateTime2(7)),
                (Parameter::Date, _) if from.is_dated() || matches!(from, DataType::Time(_)) => {
                    let digits = from.fraction_digits().filter(|&digits| digits > 3);
                    argument.cast(digits.map_or(DataType::DateTime, DataType::DateTime2))
                }
                _ => return Err(format!("argument {position} of {name} must be {}, but is {from}", parameter.description())),
            });
        }
        match &mut function {
            Function::ReplaceNull => return exactly(operands).and_then(replace_null),
            Function::Hex(wide) => *wide = operands[0].data_type == DataType::BigInt,
            _ => {}
        }
        let data_type = result_type(function, &operands);
        Ok(Node::strict(Strict::Call(function), operands, data_type))
    }
}

/// A replacement of another kind is cast to the value's type.
fn replace_null([value, replacement]: [Node; 2]) -> Result<Node, String> {
    let (to, replacement) = match common_type(value.data_type, replacement.data_type) {
        Some(common) => (common, replacement.converted(common)),
        None => (value.data_type, explicit_cast(replacement, Target::plain(value.data_type))?),
    };
    Ok(Node::new(Operation::ReplaceNull, vec![value.converted(to), replacement], to))
}

fn result_type(function: Function, operands: &[Node]) -> DataType {
    use Function as F;
    let length = |position: usize| length_of(operands[position].data_type);
    let count = |position: usize| match operands[position].operation {
        Operation::Literal(Value::Int(count)) => u64::try_from(count).ok(),
        _ => None,
    };
    match function {
        F::Abs => operands[0].data_type,
        F::Ceiling | F::Floor | F::Round => match operands[0].data_type {
            // 9.9 becomes 10.0.
            DataType::Decimal { precision, scale } if scale > 0 => {
                DataType::Decimal { precision: (precision + 1).min(38), scale }
            }
            same => same,
        },
        F::Exp | F::Ln | F::Log | F::Power | F::Sqrt | F::Square => DataType::Float,
        F::Sign | F::CodePoint | F::FindString | F::Len | F::TokenCount | F::DateDiff(_) | F::DatePart(_) => DataType::Int,
        F::Hex(_) => text_type(Some(16)),
        F::Left | F::Right | F::Substring => text_type(length(0).into_iter().chain(count(operands.len() - 1)).min()),
        F::Lower | F::Upper | F::LTrim | F::RTrim | F::Trim | F::Reverse | F::Token => text_type(length(0)),
        F::Replace => text_type(length(0).zip(length(2)).map(|(text, new)| text * new)),
        F::Replicate => text_type(length(0).zip(count(1)).map(|(text, count)| text.saturating_mul(count))),
        F::DateAdd(_) => operands[1].data_type,
        F::GetDate | F::GetUtcDate => DataType::DateTime,
        F::IsNull => DataType::Bit,
        F::ReplaceNull => operands[0].data_type,
    }
}
