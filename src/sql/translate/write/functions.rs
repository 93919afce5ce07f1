//! Calls: functions of text, numbers and NULL, aggregates, and windows.

use std::fmt::Display;

use sqlparser::ast::{
    DuplicateTreatment, Expr, Function, FunctionArg, FunctionArgExpr, FunctionArguments, WindowFrameBound, WindowType,
};

use super::{Typed, Writer, clause, commas};
use crate::sql::translate::Translated;
use crate::types::{DataType, Value};

const TEXT: DataType = DataType::TEXT;
const INT: DataType = DataType::Int;

const NEW_ID: &str = "lower(hex(randomblob(4)) || '-' || hex(randomblob(2)) || '-4' || substr(hex(randomblob(2)), 2) || '-' || \
    substr('89ab', 1 + (random() & 3), 1) || substr(hex(randomblob(2)), 2) || '-' || hex(randomblob(6)))";

/// A name, its arguments (`t` text, `i` a whole number, `n` one that must not be negative), its type, and its SQL for each engine.
const PLAIN: &[(&str, &str, DataType, [&str; 2])] = &[
    ("LEN", "t", INT, ["length(rtrim($0))"; 2]),
    ("LTRIM", "t", TEXT, ["ltrim($0)"; 2]),
    ("RTRIM", "t", TEXT, ["rtrim($0)"; 2]),
    ("TRIM", "t", TEXT, ["trim($0)"; 2]),
    ("UPPER", "t", TEXT, ["upper($0)"; 2]),
    ("LOWER", "t", TEXT, ["lower($0)"; 2]),
    ("REVERSE", "t", TEXT, ["bimlc_reverse($0)", "reverse($0)"]),
    ("REPLACE", "ttt", TEXT, ["replace($0, $1, $2)"; 2]),
    ("LEFT", "tn", TEXT, ["substr($0, 1, $1)"; 2]),
    ("RIGHT", "tn", TEXT, ["substr($0, -$1, $1)", "right($0, $1)"]),
    ("SUBSTRING", "tin", TEXT, ["substr($0, max($1, 1), max($2 + min($1, 1) - 1, 0))", "substr($0, $1, $2)"]),
    ("CHARINDEX", "tt", INT, ["(instr($1, $0) * min(length($0), 1))", "(strpos($1, $0) * least(length($0), 1))"]),
    (
        "CHARINDEX",
        "tti",
        INT,
        [
            "CASE instr(substr($1, max($2, 1)), $0) * length($0) WHEN 0 THEN 0 ELSE instr(substr($1, max($2, 1)), $0) + max($2, 1) - 1 END",
            "CASE strpos(substr($1, $2), $0) * length($0) WHEN 0 THEN 0 ELSE strpos(substr($1, $2), $0) + greatest($2, 1) - 1 END",
        ],
    ),
    (
        "STUFF",
        "tiit",
        TEXT,
        ["CASE WHEN $1 BETWEEN 1 AND length($0) AND $2 >= 0 THEN substr($0, 1, $1 - 1) || coalesce($3, '') || substr($0, $1 + $2) END";
            2],
    ),
    (
        "REPLICATE",
        "ti",
        TEXT,
        ["CASE WHEN $1 >= 0 THEN replace(hex(zeroblob($1)), '00', $0) END", "CASE WHEN $1 >= 0 THEN repeat($0, $1) END"],
    ),
    (
        "SPACE",
        "i",
        TEXT,
        ["CASE WHEN $0 >= 0 THEN replace(hex(zeroblob($0)), '00', ' ') END", "CASE WHEN $0 >= 0 THEN repeat(' ', $0) END"],
    ),
    ("NCHAR", "i", TEXT, ["CASE WHEN $0 >= 0 THEN char($0) END", "CASE WHEN $0 >= 0 THEN chr($0) END"]),
    ("CHAR", "i", TEXT, ["CASE WHEN $0 BETWEEN 0 AND 255 THEN char($0) END", "CASE WHEN $0 BETWEEN 0 AND 255 THEN chr($0) END"]),
    ("UNICODE", "t", INT, ["unicode($0)", "ascii(nullif($0, ''))"]),
    ("NEWID", "", DataType::Uuid, [NEW_ID, "gen_random_uuid()"]),
];

impl Writer<'_> {
    /// A call's name in capitals, and its arguments. A `*` counts as none.
    pub(super) fn call<'f>(&mut self, call: &'f Function) -> Translated<(String, Vec<&'f Expr>)> {
        let parts = Self::parts(&call.name);
        parts.iter().for_each(|part| self.reach(part.span));
        let name = parts.iter().map(|part| part.value.to_uppercase()).collect::<Vec<_>>().join(".");
        let list = match &call.args {
            FunctionArguments::List(list) if list.clauses.is_empty() && call.parameters == FunctionArguments::None => list,
            _ => return self.refuse(format_args!("this form of `{name}`")),
        };
        let arguments = list.args.iter().filter_map(|argument| match argument {
            FunctionArg::Unnamed(FunctionArgExpr::Expr(value)) => Some(Ok(value)),
            FunctionArg::Unnamed(FunctionArgExpr::Wildcard) if name.starts_with("COUNT") => None,
            _ => Some(self.refuse(format_args!("this argument of `{name}`"))),
        });
        let arguments = arguments.collect::<Translated<_>>()?;
        Ok((name, arguments))
    }

    pub(super) fn function(&mut self, call: &Function) -> Translated<Typed> {
        let (name, arguments) = self.call(call)?;
        let at = self.at;
        let is_distinct =
            matches!(&call.args, FunctionArguments::List(list) if list.duplicate_treatment == Some(DuplicateTreatment::Distinct));
        let over = call.over.as_ref().map(|window| self.window(window)).transpose()?.unwrap_or_default();
        let mut found = self.aggregate(&name, &arguments, if is_distinct { "DISTINCT " } else { "" }, &over)?;
        for family in [Self::plain_function, Self::date_function, Self::null_function, Self::number_function] {
            if found.is_none() && over.is_empty() && !is_distinct {
                found = family(self, &name, &arguments)?;
            }
        }
        found.ok_or(()).or_else(|()| {
            self.at = at;
            self.refuse(format_args!("the function `{name}`, with {} argument(s),", arguments.len()))
        })
    }

    fn plain_function(&mut self, name: &str, arguments: &[&Expr]) -> Translated<Option<Typed>> {
        let Some(&(_, kinds, data_type, templates)) =
            PLAIN.iter().find(|known| known.0 == name && known.1.len() == arguments.len())
        else {
            return Ok(None);
        };
        let values = self.each(kinds.chars().zip(arguments), |writer, (kind, argument)| {
            if kind == 't' {
                return writer.text_value(argument);
            }
            let number = writer.integer(argument)?;
            let number = if writer.is_sqlite() { number } else { writer.cast(number, INT)? };
            Ok(match number.literal {
                Some(Value::Int(0..)) => number,
                _ if kind == 'n' && !(writer.is_sqlite() && writer.is_kept) => {
                    Typed::new(writer.fill(["bimlc_length($0)", "($0 + length(substr('', 1, $0)))"], &[&number]), INT)
                }
                _ => Typed::new(format!("({number})"), INT),
            })
        })?;
        // SQLite's own change only ASCII letters.
        let templates = match name {
            "UPPER" if !self.is_kept => ["bimlc_upper($0)", templates[1]],
            "LOWER" if !self.is_kept => ["bimlc_lower($0)", templates[1]],
            _ => templates,
        };
        let values: Vec<&dyn Display> = values.iter().map(|value| value as _).collect();
        Ok(Some(Typed::new(self.fill(templates, &values), data_type)))
    }

    fn null_function(&mut self, name: &str, arguments: &[&Expr]) -> Translated<Option<Typed>> {
        Ok(Some(match (name, arguments) {
            ("ISNULL", [value, fallback]) => {
                let (value, fallback) = (self.value(value)?, self.value(fallback)?);
                let to = value.data_type.map(|known| if known.is_text() { TEXT } else { known });
                let fallback = match to {
                    Some(to) if to.is_number() && to != DataType::Numeric => self.cast(fallback, to)?,
                    _ => self.coerced(fallback, to)?,
                };
                Typed::new(format!("coalesce({value}, {fallback})"), to.or_else(|| self.hinted(&fallback)))
            }
            ("COALESCE", [_, _, ..]) => {
                let values = self.each(arguments, |writer, argument| writer.value(argument))?;
                let hint = values.iter().find_map(|value| self.hinted(value));
                let values = self.of_one_type(values)?;
                Typed::new(format!("coalesce({})", commas(&values)), values[0].data_type.or(hint))
            }
            ("NULLIF", [value, other]) => {
                let (value, other) = (self.value(value)?, self.value(other)?);
                let is_equal = self.comparison(value.clone(), "=", other)?;
                Typed::new(format!("CASE WHEN {is_equal} THEN NULL ELSE {value} END"), value.data_type)
            }
            ("IIF", [condition, results @ ..]) if results.len() == 2 => {
                let (condition, results) =
                    (self.condition(condition)?, self.each(results, |writer, result| writer.value(result))?);
                self.choice(&[condition], results)?
            }
            ("CONCAT", [_, _, ..]) => {
                let parts = self.each(arguments, |writer, argument| {
                    let value = writer.value(argument)?;
                    Ok(format!("coalesce({}, '')", writer.cast(value, TEXT)?))
                })?;
                Typed::new(format!("({})", parts.join(" || ")), TEXT)
            }
            _ => return Ok(None),
        }))
    }

    /// Before any table is known, a fallback shows whether `+` on the whole will add or join.
    fn hinted(&self, fallback: &Typed) -> Option<DataType> {
        let hint = fallback.data_type.filter(|_| self.shapes.is_none())?;
        if hint.is_number() { Some(DataType::Numeric) } else { Some(hint).filter(|hint| hint.is_text() && !self.is_kept) }
    }

    fn number(&mut self, expression: &Expr) -> Translated<(Typed, DataType)> {
        let value = self.value(expression)?;
        let to = value.data_type.map_or(DataType::Numeric, |known| if known.is_number() { known } else { DataType::Float });
        Ok((self.coerced(value, Some(to))?, to))
    }

    fn number_function(&mut self, name: &str, arguments: &[&Expr]) -> Translated<Option<Typed>> {
        Ok(Some(match (name, arguments) {
            ("ABS", [value]) => {
                let (value, to) = self.number(value)?;
                let templates = ["CASE typeof($0) WHEN 'text' THEN ltrim($0, '-') ELSE abs($0) END", "abs($0)"];
                Typed::new(self.fill(templates, &[&value]), to)
            }
            ("SIGN", [value]) => {
                self.number(value).map(|(value, _)| Typed::new(format!("CAST(sign({value}) AS integer)"), INT))?
            }
            ("FLOOR" | "CEILING", [value]) => match self.number(value)? {
                (value, to) if to.integer_range().is_some() => value,
                (value, to) => {
                    let templates = match name {
                        "FLOOR" => ["(CAST($0 AS integer) - ($0 + 0 < CAST($0 AS integer)))", "floor($0)"],
                        _ => ["(CAST($0 AS integer) + ($0 + 0 > CAST($0 AS integer)))", "ceiling($0)"],
                    };
                    let to =
                        if let DataType::Decimal { precision, .. } = to { DataType::Decimal { precision, scale: 0 } } else { to };
                    Typed::new(self.fill(templates, &[&value]), to)
                }
            },
            ("ROUND", [value, places, cut @ ..]) if cut.len() <= 1 => {
                let ((value, to), places) = (self.number(value)?, self.integer(places)?);
                let is_cut = match cut.first().map(|cut| self.value(cut)).transpose()?.map(|cut| cut.literal) {
                    None => false,
                    Some(Some(Value::Int(cut))) => cut != 0,
                    Some(_) => return self.refuse("a `ROUND` whose third argument is not a number"),
                };
                let is_native =
                    self.is_kept && !is_cut && matches!(places.literal, Some(Value::Int(0..))) && to.integer_range().is_none();
                let sqlite = if is_native { "round($0, $1)" } else { "bimlc_round($0, $1, $2)" };
                let arguments: [&dyn Display; 5] =
                    [&value, &places, &u8::from(is_cut), &if is_cut { "trunc" } else { "round" }, &self.dialect.type_name(to)];
                Typed::new(self.fill([sqlite, "CAST($3(CAST($0 AS numeric), $1) AS $4)"], &arguments), to)
            }
            _ => return Ok(None),
        }))
    }

    fn aggregate(&mut self, name: &str, arguments: &[&Expr], distinct: &str, over: &str) -> Translated<Option<Typed>> {
        let counted = |sql: String, to: DataType| {
            Typed::new(format!("CAST({sql}{over} AS {})", if to == INT { "integer" } else { "bigint" }), to)
        };
        let is_exact = self.is_sqlite() && !self.is_kept && over.is_empty();
        Ok(Some(match (name, arguments) {
            ("COUNT" | "COUNT_BIG", [] | [_]) => {
                let value = arguments.first().map_or(Ok("*".into()), |value| self.value(value).map(|value| value.sql))?;
                counted(format!("count({distinct}{value})"), if name == "COUNT" { INT } else { DataType::BigInt })
            }
            ("MIN" | "MAX", [value]) => {
                let value = self.value(value)?;
                let is_long = matches!(value.data_type, Some(DataType::Decimal { precision: 16.., .. } | DataType::Money));
                let prefix = if is_exact && is_long { "bimlc_" } else { "" };
                Typed::new(format!("{prefix}{}({value}){over}", name.to_lowercase()), value.data_type)
            }
            ("SUM" | "AVG", [value]) => {
                let (value, from) = self.number(value)?;
                let (count, sum) = (format!("count({distinct}{value}){over}"), format!("sum({distinct}{value}){over}"));
                let sum = match (from, from.digits()) {
                    _ if from.integer_range().is_some() => Typed::new(format!("CAST({sum} AS bigint)"), DataType::BigInt),
                    (_, Some((_, scale))) => {
                        let sql =
                            if is_exact { format!("bimlc_sum({distinct}{value})") } else { format!("round({sum}, {scale})") };
                        let is_decimal = matches!(from, DataType::Decimal { .. });
                        Typed::new(sql, if is_decimal { DataType::Decimal { precision: 38, scale } } else { DataType::Money })
                    }
                    (DataType::Numeric, _) => Typed::new(sum, from),
                    _ => Typed::new(sum, DataType::Float),
                };
                let to = match sum.data_type {
                    _ if name == "SUM" => return Ok(Some(sum)),
                    Some(DataType::Decimal { precision, scale }) => DataType::Decimal { precision, scale: scale.max(6) },
                    other => other.unwrap_or(from),
                };
                self.calculated(&sum, '/', &Typed::new(count, INT), to)
            }
            _ if over.is_empty() => return Ok(None),
            ("ROW_NUMBER" | "RANK" | "DENSE_RANK", []) => {
                Typed::new(format!("{}(){over}", name.to_lowercase()), DataType::BigInt)
            }
            ("NTILE", [groups]) => counted(format!("ntile({})", self.integer(groups)?), DataType::BigInt),
            ("FIRST_VALUE" | "LAST_VALUE", [value]) | ("LAG" | "LEAD", [value] | [value, _] | [value, _, _]) => {
                let mut values = vec![self.value(value)?];
                let to = values[0].data_type;
                values.extend(arguments.get(1).map(|offset| self.integer(offset)).transpose()?);
                values.extend(
                    arguments
                        .get(2)
                        .map(|default| self.value(default).and_then(|default| self.coerced(default, to)))
                        .transpose()?,
                );
                Typed::new(format!("{}({}){over}", name.to_lowercase(), commas(values)), to)
            }
            _ => return Ok(None),
        }))
    }

    fn window(&mut self, window: &WindowType) -> Translated<String> {
        let WindowType::WindowSpec(window) = window else { return self.refuse("a named window") };
        let partition = clause("PARTITION BY", Some(commas(self.each(&window.partition_by, Self::value)?)));
        let order = self.order(&window.order_by, None)?;
        let mut bound = |bound: &WindowFrameBound| {
            let (count, side) = match bound {
                WindowFrameBound::CurrentRow => return Ok("CURRENT ROW".to_string()),
                WindowFrameBound::Preceding(count) => (count, "PRECEDING"),
                WindowFrameBound::Following(count) => (count, "FOLLOWING"),
            };
            let count = count.as_ref().map_or(Ok("UNBOUNDED".into()), |count| self.integer(count).map(|count| count.sql))?;
            Ok(format!("{count} {side}"))
        };
        let frame = match &window.window_frame {
            None => String::new(),
            Some(frame) => {
                let end = frame.end_bound.as_ref().unwrap_or(&WindowFrameBound::CurrentRow);
                format!(" {} BETWEEN {} AND {}", frame.units, bound(&frame.start_bound)?, bound(end)?)
            }
        };
        Ok(format!(" OVER ({})", format!("{partition}{order}{frame}").trim_start()))
    }
}
