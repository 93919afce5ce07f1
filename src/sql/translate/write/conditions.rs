//! Expressions that are true, false or unknown. T-SQL keeps them apart from values.

use sqlparser::ast::{BinaryOperator, Expr, InTarget, UnaryOperator};

use super::{Typed, Writer, clause, commas};
use crate::sql::translate::Translated;
use crate::types::{DataType, Value};

/// The operands of `a AND b AND ...`, or of another operator's chain.
pub fn chain<'e>(mut expression: &'e Expr, operator: &BinaryOperator) -> Vec<&'e Expr> {
    let mut operands = Vec::new();
    while let Expr::BinaryOp { left, op, right } = expression
        && op == operator
    {
        operands.push(&**right);
        expression = left;
    }
    operands.push(expression);
    operands.reverse();
    operands
}

fn not(negated: bool) -> &'static str {
    if negated { "NOT " } else { "" }
}

impl Writer<'_> {
    pub(super) fn condition(&mut self, expression: &Expr) -> Translated<String> {
        self.deeper(|writer| writer.any_condition(expression))
    }

    pub(super) fn condition_after(&mut self, keyword: &str, condition: Option<&Expr>) -> Translated<String> {
        Ok(clause(keyword, condition.map(|condition| self.condition(condition)).transpose()?))
    }

    fn any_condition(&mut self, expression: &Expr) -> Translated<String> {
        use BinaryOperator::{And, Eq, Gt, GtEq, Lt, LtEq, NotEq, Or};
        Ok(match expression {
            Expr::Nested(inner) => format!("({})", self.condition(inner)?),
            Expr::UnaryOp { op: UnaryOperator::Not, expr } => format!("NOT {}", self.condition(expr)?),
            Expr::BinaryOp { op: op @ (And | Or), .. } => {
                self.each(chain(expression, op), Self::condition)?.join(&format!(" {op} "))
            }
            Expr::BinaryOp { left, op: op @ (Eq | NotEq | Lt | LtEq | Gt | GtEq), right } => {
                self.compared(left, &op.to_string(), right)?
            }
            Expr::IsDistinctFrom(left, right) => self.compared(left, self.pick("IS NOT", "IS DISTINCT FROM"), right)?,
            Expr::IsNotDistinctFrom(left, right) => self.compared(left, self.pick("IS", "IS NOT DISTINCT FROM"), right)?,
            Expr::IsNull(inner) | Expr::IsNotNull(inner) => {
                let is_null = matches!(expression, Expr::IsNull(_));
                match self.identified(inner)? {
                    Some(exists) => format!("{}{exists}", not(is_null)),
                    None => format!("{} IS {}NULL", self.value(inner)?, not(!is_null)),
                }
            }
            Expr::Between { expr, negated, low, high } => {
                format!("{}({} AND {})", not(*negated), self.compared(expr, ">=", low)?, self.compared(expr, "<=", high)?)
            }
            Expr::In { expr, target, negated, .. } => self.membership(expr, target, *negated)?,
            Expr::Like { negated, any: false, expr, pattern, escape_char } => {
                format!("{}{}", not(*negated), self.like(expr, pattern, escape_char.as_deref())?)
            }
            Expr::Exists { subquery, negated } => match self.catalog_test(subquery)? {
                Some(exists) => format!("{}{exists}", not(*negated)),
                None => format!("{}EXISTS ({})", not(*negated), self.query(subquery)?.sql),
            },
            _ => return self.value(expression).and_then(|_| self.mistake("a condition is needed here, such as a comparison")),
        })
    }

    fn compared(&mut self, left: &Expr, operator: &str, right: &Expr) -> Translated<String> {
        let (left, right) = (self.value(left)?, self.value(right)?);
        self.comparison(left, operator, right)
    }

    pub(super) fn comparison(&mut self, left: Typed, operator: &str, right: Typed) -> Translated<String> {
        let sides = self.comparable(vec![left, right], matches!(operator, "<" | "<=" | ">" | ">="))?;
        Ok(format!("{} {operator} {}", sides[0], sides[1]))
    }

    fn comparable(&mut self, values: Vec<Typed>, is_ordering: bool) -> Translated<Vec<String>> {
        let is_flag = |value: &Typed| matches!(value.literal, Some(Value::Int(0 | 1)));
        // A `bit` is PostgreSQL's boolean, which compares with '1' but not with 1.
        if !self.is_sqlite()
            && values.iter().all(|value| is_flag(value) || value.data_type.is_none_or(|known| known == DataType::Bit))
            && !values.iter().all(is_flag)
        {
            return Ok(values
                .iter()
                .map(|value| {
                    value.literal.as_ref().filter(|_| is_flag(value)).map_or(value.sql.clone(), |flag| format!("'{flag}'"))
                })
                .collect());
        }
        let to = Self::common_type(&values).map(|common| match common {
            DataType::DateTime | DataType::DateTime2(_) => DataType::DateTime2(7),
            other => other,
        });
        self.each(values, |writer, value| {
            let value = writer.coerced(value, to)?;
            let by_key = is_ordering || matches!(to, Some(DataType::DateTimeOffset(_)));
            Ok(writer.ordered(&value).filter(|_| by_key).unwrap_or(value.sql))
        })
    }

    /// What to sort by, where SQLite keeps a value as text that sorts otherwise.
    pub(super) fn ordered(&self, value: &Typed) -> Option<String> {
        match value.data_type.filter(|_| self.is_sqlite())? {
            DataType::DateTimeOffset(_) => Some(format!(
                "(datetime(substr({value}, 1, 19) || substr({value}, -6)) || substr({value}, 20, length({value}) - 25))"
            )),
            DataType::Decimal { precision: 16.., .. } | DataType::Money => Some(format!("({value} + 0)")),
            _ => None,
        }
    }

    fn membership(&mut self, value: &Expr, target: &InTarget, negated: bool) -> Translated<String> {
        let value = self.value(value)?;
        let (value, members) = match target {
            InTarget::List(list) => {
                let members = self.each(list, Self::value)?;
                let mut all = self.comparable([vec![value], members].concat(), false)?;
                (all.remove(0), commas(all))
            }
            InTarget::Subquery(query) => {
                let rows = self.query(query)?;
                let member = rows.columns.iter().flatten().next().and_then(|column| column.1.data_type);
                if member.zip(value.data_type).is_none_or(|(a, b)| self.are_alike(a, b)) {
                    (value.sql, rows.sql)
                } else {
                    let to = Self::common_type(&[value.clone(), Typed::new(String::new(), member)]);
                    (self.coerced(value, to)?.sql, self.reselect(&rows, |writer, _, member| writer.coerced(member, to))?)
                }
            }
            _ => return self.refuse("this kind of `IN`"),
        };
        Ok(format!("{value} {}IN ({members})", not(negated)))
    }

    fn like(&mut self, value: &Expr, pattern: &Expr, escape: Option<&Expr>) -> Translated<String> {
        let (value, pattern) = (self.text_value(value)?, self.text_value(pattern)?);
        if pattern.sql.contains('[') {
            return self.refuse("a `LIKE` pattern with `[`");
        }
        // PostgreSQL would take a backslash as the escape.
        let escape = escape.map(|escape| self.text_value(escape)).transpose()?.map(|escape| escape.sql);
        Ok(format!("{value} LIKE {pattern}{}", clause("ESCAPE", escape.or(self.pick(None, Some("''".into()))))))
    }
}
