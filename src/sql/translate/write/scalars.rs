//! Expressions that give a value.

use sqlparser::ast::{self, CaseWhen, CastKind, Expr, UnaryOperator};

use super::{Typed, Writer, clause};
use crate::sql::translate::read::{self, is_among};
use crate::sql::translate::{Translated, slot_name, values};
use crate::types::{DataType, Locale, Value, parse};

impl Writer<'_> {
    pub(super) fn value(&mut self, expression: &Expr) -> Translated<Typed> {
        let mut value = self.deeper(|writer| writer.any_value(expression))?;
        // PostgreSQL forgets the precision and scale of whatever it calculates.
        if let Some(to @ (DataType::Decimal { .. } | DataType::Money)) = value.data_type
            && !self.is_sqlite()
            && matches!(expression, Expr::BinaryOp { .. } | Expr::Function(_) | Expr::Case { .. })
        {
            value.sql = format!("CAST({value} AS {})", self.dialect.type_name(to));
        }
        self.bounded(value)
    }

    pub(super) fn integer(&mut self, expression: &Expr) -> Translated<Typed> {
        let value = self.value(expression)?;
        if value.data_type.is_none_or(|known| known.integer_range().is_some()) {
            Ok(value)
        } else {
            self.cast(value, DataType::Int)
        }
    }

    fn any_value(&mut self, expression: &Expr) -> Translated<Typed> {
        match expression {
            Expr::Identifier(name) if name.quote_style.is_none() && is_among(&name.value, "CURRENT_TIMESTAMP") => {
                Ok(self.now(false, DataType::DateTime))
            }
            Expr::Identifier(name) => self.column(std::slice::from_ref(name)),
            Expr::CompoundIdentifier(parts) => self.column(parts),
            Expr::Value(value) => {
                self.reach(value.span);
                if let Some(slot) = read::slot_of(expression) { self.slot(slot) } else { self.spelt(&value.value) }
            }
            Expr::Nested(inner) | Expr::UnaryOp { op: UnaryOperator::Plus, expr: inner } => self.value(inner),
            Expr::UnaryOp { op: UnaryOperator::Minus, expr } => self.negation(expr),
            Expr::BinaryOp { .. } => self.arithmetic(expression),
            Expr::Function(call) => self.function(call),
            Expr::Cast { kind: CastKind::Cast, expr, data_type, .. } => self.conversion(expr, data_type, &[]),
            Expr::Convert { is_try: false, expr, data_type: Some(to), styles, .. } => self.conversion(expr, to, styles),
            Expr::Cast { expr, .. } | Expr::Convert { expr, .. } => {
                self.value(expr).and_then(|_| self.refuse("`TRY_CAST` or `TRY_CONVERT`"))
            }
            Expr::Case { case_token, operand, conditions, else_result, .. } => {
                self.reach(case_token.0.span);
                self.case(operand.as_deref(), conditions, else_result.as_deref())
            }
            Expr::Subquery(query) => self.scalar_query(query),
            _ => self.refuse("this kind of expression, where a value is needed,"),
        }
    }

    fn spelt(&self, value: &ast::Value) -> Translated<Typed> {
        let invalid = || self.mistake(format!("`{value}` is not a number that T-SQL can hold"));
        let (value, data_type) = match value {
            ast::Value::Null => (Value::Null, None),
            ast::Value::SingleQuotedString(text) => (text.clone().into(), Some(DataType::TEXT)),
            ast::Value::HexStringLiteral(digits) => {
                let even = format!("{}{digits}", "0".repeat(digits.len() % 2));
                let Ok(bytes) = parse(&even, DataType::BINARY, &mut { Locale::INVARIANT }) else { return invalid() };
                (bytes.into_owned(), Some(DataType::BINARY))
            }
            ast::Value::Number(text, _) if let Ok(int) = text.parse::<i32>() => (Value::Int(int.into()), Some(DataType::Int)),
            ast::Value::Number(text, _) if text.contains(['e', 'E']) => {
                let Some(float) = text.parse::<f64>().ok().filter(|float| float.is_finite()) else { return invalid() };
                (Value::Float(float), Some(DataType::Float))
            }
            ast::Value::Number(text, _) => {
                let Ok((digits, scale)) = values::exact(&text.as_str().into()) else { return invalid() };
                let precision = (digits.to_string().len() as u8).max(scale);
                (Value::Decimal(digits, scale), Some(DataType::Decimal { precision, scale }))
            }
            _ => return self.refuse(format_args!("`{value}`")),
        };
        Ok(self.literal(value, data_type))
    }

    pub(super) fn literal(&self, value: Value<'static>, data_type: Option<DataType>) -> Typed {
        let sql = self.dialect.literal(&value).trim_start().to_string();
        let is_plain = matches!(
            (&value, data_type),
            (Value::Text(_), _) | (Value::Decimal(_, 1..), _) | (Value::Int(_), Some(DataType::Int))
        );
        let sql = match data_type {
            Some(to) if !self.is_sqlite() && !is_plain => format!("CAST({sql} AS {})", self.dialect.type_name(to)),
            _ if sql.starts_with('-') => format!("({sql})"),
            _ => sql,
        };
        Typed { sql, data_type, literal: Some(value) }
    }

    fn slot(&mut self, slot: usize) -> Translated<Typed> {
        if self.is_kept {
            return self.mistake("a definition cannot use a variable or a parameter");
        }
        self.slots.push(slot);
        let (name, data_type) = (slot_name(slot), self.slot_types.get(slot).copied().flatten());
        let sql = match data_type.filter(|known| !self.is_sqlite() && !known.is_text()) {
            Some(known) => format!("CAST(@{name} AS {})", self.dialect.type_name(known)),
            None => format!("@{name}"),
        };
        Ok(Typed::new(sql, data_type))
    }

    fn case(&mut self, operand: Option<&Expr>, whens: &[CaseWhen], otherwise: Option<&Expr>) -> Translated<Typed> {
        let operand = operand.map(|operand| self.value(operand)).transpose()?;
        let conditions = self.each(whens, |writer, when| match &operand {
            Some(operand) => writer.value(&when.condition).and_then(|value| writer.comparison(operand.clone(), "=", value)),
            None => writer.condition(&when.condition),
        })?;
        let results = self.each(whens.iter().map(|when| &when.result).chain(otherwise), Self::value)?;
        self.choice(&conditions, results)
    }

    /// The result of the first true condition, or else the one after them all.
    pub(super) fn choice(&mut self, conditions: &[String], results: Vec<Typed>) -> Translated<Typed> {
        let results = self.of_one_type(results)?;
        let whens: String = conditions.iter().zip(&results).map(|(when, then)| format!(" WHEN {when} THEN {then}")).collect();
        let data_type = results.first().and_then(|result| result.data_type);
        Ok(Typed::new(format!("CASE{whens}{} END", clause("ELSE", results.get(conditions.len()))), data_type))
    }

    fn scalar_query(&mut self, query: &ast::Query) -> Translated<Typed> {
        let rows = self.query(query)?;
        let data_type = rows.columns.as_ref().and_then(|columns| columns.first()?.1.data_type);
        // SQLite alone would take the first of several rows.
        let sql = match self.is_sqlite() && !self.is_kept {
            true => format!("(WITH bimlc_one (c) AS ({}) SELECT bimlc_only(c) FROM bimlc_one)", rows.sql),
            false => format!("({})", rows.sql),
        };
        Ok(Typed::new(sql, data_type))
    }
}
