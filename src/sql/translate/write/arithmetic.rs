//! `+ - * / %`, with the result types of T-SQL.

use sqlparser::ast::{BinaryOperator, Expr, UnaryOperator};

use super::{Typed, Writer};
use crate::sql::translate::Translated;
use crate::types::{DataType, Value};

fn symbol(operator: &BinaryOperator) -> Option<char> {
    match operator {
        BinaryOperator::Plus => Some('+'),
        BinaryOperator::Minus => Some('-'),
        BinaryOperator::Multiply => Some('*'),
        BinaryOperator::Divide => Some('/'),
        BinaryOperator::Modulo => Some('%'),
        _ => None,
    }
}

/// A whole literal has only as many digits as it shows.
pub fn digits_of(value: &Typed) -> Option<(u8, u8)> {
    match value.literal {
        Some(Value::Int(int)) if value.data_type == Some(DataType::Int) => Some((int.unsigned_abs().to_string().len() as u8, 0)),
        _ => value.data_type?.digits(),
    }
}

/// By the table in Microsoft's "Precision, scale, and length".
fn decimal_result((p1, s1): (u8, u8), operator: char, (p2, s2): (u8, u8)) -> DataType {
    let (whole, scale) = match operator {
        '*' => (p1 - s1 + p2 - s2 + 1, s1 + s2),
        '/' => (p1 - s1 + s2, 6.max(s1 + p2 + 1)),
        '%' => ((p1 - s1).min(p2 - s2), s1.max(s2)),
        _ => ((p1 - s1).max(p2 - s2) + 1, s1.max(s2)),
    };
    let room = 38u8.saturating_sub(whole);
    let scale = scale.min(if matches!(operator, '*' | '/') { room.max(6) } else { 39 - whole.min(39) });
    DataType::Decimal { precision: (whole + scale).clamp(1, 38), scale }
}

impl Writer<'_> {
    pub(super) fn arithmetic(&mut self, expression: &Expr) -> Translated<Typed> {
        let (mut first, mut steps) = (expression, Vec::new());
        while let Expr::BinaryOp { left, op, right } = first {
            let Some(operator) = symbol(op) else {
                return self.value(left).and_then(|_| self.refuse(format_args!("`{op}`, where a value is needed,")));
            };
            steps.push((operator, &**right));
            first = left;
        }
        let (mut result, mut follows_sign) = (self.value(first)?, false);
        for (operator, operand) in steps.into_iter().rev() {
            let is_product = !matches!(operator, '+' | '-');
            if is_product && follows_sign {
                return self.refuse("`a * -b / c` without parentheses, which SQL Server reads as `a * -(b / c)`,");
            }
            follows_sign = is_product && matches!(operand, Expr::UnaryOp { op: UnaryOperator::Minus, .. });
            let operand = self.value(operand)?;
            result = self.operation(result, operator, operand).and_then(|result| self.bounded(result))?;
        }
        Ok(result)
    }

    pub(super) fn negation(&mut self, operand: &Expr) -> Translated<Typed> {
        let value = self.value(operand)?;
        Ok(match value.literal {
            Some(Value::Int(int)) if int != i64::MIN => self.literal(Value::Int(-int), value.data_type),
            Some(Value::Decimal(digits, scale)) => self.literal(Value::Decimal(-digits, scale), value.data_type),
            _ if let Some(to @ (DataType::Decimal { .. } | DataType::Money)) = value.data_type => {
                self.calculated(&self.literal(Value::Int(0), Some(DataType::Int)), '-', &value, to)
            }
            _ => Typed::new(
                format!("(- {value})"),
                value.data_type.filter(|&known| known != DataType::TinyInt).unwrap_or(DataType::Numeric),
            ),
        })
    }

    pub(super) fn operation(&mut self, left: Typed, operator: char, right: Typed) -> Translated<Typed> {
        let is_unknown = |value: &Typed| value.data_type.is_none() && value.literal.is_none();
        let is_open = is_unknown(&left) || is_unknown(&right);
        let Some(common) = Self::common_type([&left, &right].into_iter().filter(|side| side.data_type.is_some()))
            .or((operator != '+').then_some(DataType::Numeric))
        else {
            return self.refuse("a `+` that may add numbers or join text (`CAST` one side, or use `CONCAT`)");
        };
        match common {
            DataType::Text { .. } if operator == '+' => return Ok(Typed::new(concatenation(&left, &right), DataType::TEXT)),
            DataType::DateTime | DataType::SmallDateTime | DataType::DateTime2(_)
                if matches!(operator, '+' | '-') && right.data_type.is_none_or(|days| days.integer_range().is_some()) =>
            {
                return self.date_add("day", Typed::new(format!("({operator} {right})"), DataType::Int), left);
            }
            _ if !is_open && !common.is_number() => return self.refuse(format_args!("`{operator}` on {common}")),
            _ => {}
        }
        let common = Some(common).filter(|common| common.is_number()).unwrap_or(DataType::Numeric);
        let (left, right) = (self.coerced(left, Some(common))?, self.coerced(right, Some(common))?);
        // SQLite keeps the decimal 5.00 as 5, and a lone definition will never learn its columns' types.
        let is_blind = is_open && self.is_sqlite() && self.is_kept && self.tables.is_empty();
        if is_blind && operator == '/' && (common == DataType::Numeric || common.integer_range().is_some()) {
            return self.refuse("a `/` that may divide whole numbers or decimals (write `1.0 * a / b`, or `CAST` both sides)");
        }
        let to = match (common, digits_of(&left).zip(digits_of(&right))) {
            (DataType::Decimal { .. }, _) if is_open && self.is_sqlite() && self.is_kept => DataType::Float,
            _ if is_open && common != DataType::Float => DataType::Numeric,
            (DataType::Decimal { .. }, Some((a, b))) => decimal_result(a, operator, b),
            _ => common,
        };
        Ok(self.calculated(&left, operator, &right, to))
    }

    /// SQLite has no exact decimals, and gives NULL for a division by zero.
    pub(super) fn calculated(&self, left: &Typed, operator: char, right: &Typed, to: DataType) -> Typed {
        let scale = to.digits().filter(|_| to.integer_range().is_none()).map(|(_, scale)| scale);
        let may_fail = matches!(operator, '/' | '%') || to == DataType::BigInt;
        let sql = match scale {
            _ if self.is_sqlite() && !self.is_kept && (scale.is_some() || may_fail) => {
                format!("bimlc_calculate({left}, '{operator}', {right}, '{to}')")
            }
            Some(scale) if self.is_sqlite() && operator == '%' => {
                format!("round({left} - {right} * CAST(1.0 * {left} / {right} AS integer), {scale})")
            }
            Some(scale) if self.is_sqlite() => format!("round(1.0 * {left} {operator} {right}, {scale})"),
            // PostgreSQL gives a quotient 16 digits, or as many decimals as the dividend has.
            Some(scale) if operator == '/' => format!("trunc(round({left}, 50) / {right}, {scale})"),
            Some(scale) if operator == '*' => format!("round({left} * {right}, {scale})"),
            None if self.is_sqlite() && matches!(to, DataType::Float | DataType::Real) => {
                format!("(1.0 * {left} {operator} {right})")
            }
            _ => format!("({left} {operator} {right})"),
        };
        Typed::new(sql, to)
    }
}

/// One pair of parentheses serves a whole chain, which may be longer than SQLite lets them nest.
fn concatenation(left: &Typed, right: &Typed) -> String {
    const START: &str = "('' || ";
    match left.sql.strip_suffix(')').filter(|_| left.sql.starts_with(START)) {
        Some(open) => format!("{open} || {right})"),
        None => format!("{START}{left} || {right})"),
    }
}
