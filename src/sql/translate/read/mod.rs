//! Reads a script's statements, which need no semicolons between them. sqlparser reads the queries and expressions within.

mod changes;
mod definitions;
mod tokens;

use sqlparser::ast::{BinaryOperator, Expr, Ident, Query, SelectItem, Value};
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, TokenWithSpan};

use self::tokens::{Lexer, MAX_NESTING, Subset, bare};
pub(super) use self::tokens::{is_among, is_reserved, offset_of};
use super::command::{Command, Name, first_select_mut, same};
use super::{Refusal, Role, Slot, Step, Translated};
use crate::plan::Engine;
use crate::sql::scan;
use crate::types::DataType;

/// Options that the targets always have on, or that change no result.
const OPTIONS: &str =
    "NOCOUNT ANSI_NULLS QUOTED_IDENTIFIER ANSI_PADDING ANSI_WARNINGS CONCAT_NULL_YIELDS_NULL ARITHABORT XACT_ABORT";

pub fn script(tsql: &str, engine: Engine, database: Option<&str>) -> Translated<(Vec<Step>, Vec<Slot>)> {
    let (mut lexer, mut steps) = (Lexer::new(engine), Vec::new());
    for batch in scan::batches(tsql) {
        let tokens = lexer.batch(batch, batch.as_ptr().addr() - tsql.as_ptr().addr())?;
        let mut reader = Reader::new(tokens, engine, &mut lexer.slots);
        (reader.database, reader.steps) = (database, steps);
        while !reader.is_at_end() {
            reader.statement(0)?;
        }
        steps = reader.steps;
    }
    Ok((steps, lexer.slots))
}

pub fn expression(tsql: &str, engine: Engine) -> Translated<Expr> {
    let mut lexer = Lexer::new(engine);
    let mut reader = Reader::new(lexer.batch(tsql, 0)?, engine, &mut lexer.slots);
    let expression = reader.expression()?;
    if reader.is_at_end() { Ok(expression) } else { Err(reader.unexpected()) }
}

/// A type as a declaration or a `CAST` spells it. They differ in the `length` that text has when it gives none.
pub fn data_type(spelt: &str, length: u32) -> Result<DataType, String> {
    let plain = spelt.replace(['[', ']'], "").to_ascii_lowercase();
    let sized = match plain.as_str() {
        "char" | "varchar" | "nchar" | "nvarchar" | "binary" | "varbinary" => format!("{plain}({length})"),
        "rowversion" | "timestamp" => return Err(format!("the type `{plain}`")),
        _ => plain,
    };
    sized.parse().map_err(|_| format!("the type `{spelt}`"))
}

/// The slot of a parameter or variable.
pub fn slot_of(expression: &Expr) -> Option<usize> {
    match expression {
        Expr::Value(value) if let Value::Placeholder(slot) = &value.value => slot.parse().ok(),
        _ => None,
    }
}

struct Reader<'a> {
    parser: Parser<'static>,
    engine: Engine,
    database: Option<&'a str>,
    slots: &'a mut [Slot],
    steps: Vec<Step>,
    /// Where the last token starts.
    end: usize,
}

impl<'a> Reader<'a> {
    fn new(tokens: Vec<TokenWithSpan>, engine: Engine, slots: &'a mut [Slot]) -> Self {
        let end = tokens.last().and_then(|last| offset_of(last.span)).unwrap_or(0);
        let parser = Parser::new(&Subset).with_recursion_limit(3 * MAX_NESTING).with_tokens_with_locations(tokens);
        Self { parser, engine, database: None, slots, steps: Vec::new(), end }
    }

    fn statement(&mut self, depth: usize) -> Translated<()> {
        let offset = self.offset();
        if depth > 2 * MAX_NESTING {
            return Err(self.refusal(format_args!("statements nested more than {} deep", 2 * MAX_NESTING)));
        }
        if self.take("IF") {
            self.conditional(offset, depth)?;
        } else if self.take("BEGIN") {
            while !self.take("END") {
                self.statement(depth + 1)?;
            }
        } else if self.take("DECLARE") {
            self.list(Self::declaration)?;
        } else if self.take("SET") {
            self.set(offset)?;
        } else if self.take("DROP INDEX") {
            self.drop_index(offset)?;
        } else if self.take("USE") {
            let name = self.identifier()?.value;
            if !self.database.is_some_and(|own| same(own, &name)) {
                return Err(Refusal::of(
                    format_args!("`USE {name}`, which leaves the connection's own database,"),
                    self.engine,
                    offset,
                ));
            }
        } else if !self.parser.consume_token(&Token::SemiColon) {
            let (role, command) = self.command()?;
            self.push(role, command, offset);
        }
        while self.parser.consume_token(&Token::SemiColon) {}
        Ok(())
    }

    fn command(&mut self) -> Translated<(Role, Command)> {
        let with = self.common_tables()?;
        if self.sees("SELECT") || self.parser.peek_token_ref().token == Token::LParen {
            let mut query = self.query()?;
            query.with = with;
            return self.select(query);
        }
        let command = match () {
            () if with.is_some() || self.sees("INSERT UPDATE DELETE MERGE") => self.change(with)?,
            () if self.take("TRUNCATE TABLE") => Command::Truncate(self.name()?),
            () if self.sees("EXEC EXECUTE") => self.call()?,
            () => self.definition()?,
        };
        Ok((Role::Change, command))
    }

    fn push(&mut self, role: Role, command: Command, offset: usize) -> usize {
        self.steps.push(Step { role, offset, tables: Vec::new(), slots: Vec::new(), command });
        self.steps.len() - 1
    }

    fn conditional(&mut self, offset: usize, depth: usize) -> Translated<()> {
        let condition = Command::Test(self.expression()?.into());
        let test = self.push(Role::Test(0), condition, offset);
        self.statement(depth + 1)?;
        let jump = self.take("ELSE").then(|| self.push(Role::Jump(0), Command::Nothing, offset));
        self.steps[test].role = Role::Test(self.steps.len());
        if let Some(jump) = jump {
            self.statement(depth + 1)?;
            self.steps[jump].role = Role::Jump(self.steps.len());
        }
        Ok(())
    }

    fn declaration(&mut self) -> Translated<()> {
        let offset = self.offset();
        let slot = self.variable().filter(|&slot| matches!(self.slots[slot], Slot::Named(_)));
        let slot = slot.ok_or_else(|| Refusal::of("a `DECLARE` of anything but a new variable", self.engine, offset))?;
        self.take("AS");
        let data_type = self.data_type()?;
        self.slots[slot] = Slot::Declared(data_type);
        if self.parser.consume_token(&Token::Eq) {
            let value = Command::Evaluate(self.expression()?.into(), data_type);
            self.push(Role::Assign(vec![slot]), value, offset);
        }
        Ok(())
    }

    fn set(&mut self, offset: usize) -> Translated<()> {
        if let Token::Placeholder(_) = self.parser.peek_token_ref().token {
            let variable = self.parse(Parser::parse_prefix)?;
            let (slot, data_type) = self.declared(&variable, offset)?;
            let value = Command::Evaluate(self.assigned(variable)?.into(), data_type);
            self.push(Role::Assign(vec![slot]), value, offset);
            return Ok(());
        }
        let options = self.list(|reader| if reader.sees(OPTIONS) { reader.identifier() } else { Err(reader.unexpected()) })?;
        let may_be_off = options.iter().all(|option| is_among(&option.value, "NOCOUNT ANSI_PADDING"));
        if may_be_off && self.take("OFF") { Ok(()) } else { self.expect("ON") }
    }

    /// What follows the `target` of `=`, or of a form such as `+=`.
    fn assigned(&mut self, target: Expr) -> Translated<Expr> {
        let operators = [
            (Token::Plus, BinaryOperator::Plus),
            (Token::Minus, BinaryOperator::Minus),
            (Token::Mul, BinaryOperator::Multiply),
            (Token::Div, BinaryOperator::Divide),
        ];
        let operator = operators.into_iter().find(|(token, _)| self.parser.consume_token(token));
        self.symbol(&Token::Eq)?;
        let value = self.expression()?;
        Ok(match operator {
            Some((_, op)) => Expr::BinaryOp { left: target.into(), op, right: Expr::Nested(value.into()).into() },
            None => value,
        })
    }

    fn declared(&self, variable: &Expr, offset: usize) -> Translated<(usize, DataType)> {
        match slot_of(variable).map(|slot| (slot, &self.slots[slot])) {
            Some((slot, Slot::Declared(data_type))) => Ok((slot, *data_type)),
            _ => Err(Refusal::of("an assignment to a variable that this batch has not declared", self.engine, offset)),
        }
    }

    /// A query, a `SELECT ... INTO` or a `SELECT @variable = ...`.
    fn select(&mut self, mut query: Box<Query>) -> Translated<(Role, Command)> {
        let Some(select) = first_select_mut(&mut query.body) else { return Ok((Role::Query, Command::Select(query))) };
        let (offset, mut assigned) = (offset_of(select.select_token.0.span).unwrap_or(0), Vec::new());
        for item in &mut select.projection {
            if let SelectItem::UnnamedExpr(Expr::BinaryOp { left, op: BinaryOperator::Eq, right }) = item
                && slot_of(left).is_some()
            {
                assigned.push(self.declared(left, offset)?);
                *item = SelectItem::UnnamedExpr(std::mem::replace(right, Expr::value(Value::Null)));
            }
        }
        if assigned.is_empty() {
            return Ok((if select.into.is_some() { Role::Change } else { Role::Query }, Command::Select(query)));
        }
        let (slots, types): (Vec<usize>, _) = assigned.into_iter().unzip();
        let reads_assigned = sqlparser::ast::visit_expressions(&select.projection, |part| match slot_of(part) {
            Some(slot) if slots.contains(&slot) => std::ops::ControlFlow::Break(()),
            _ => std::ops::ControlFlow::Continue(()),
        });
        if slots.len() != select.projection.len() || (reads_assigned.is_break() && (slots.len() > 1 || !select.from.is_empty())) {
            return Err(Refusal::of("a `SELECT` that assigns variables and also reads them or gives rows", self.engine, offset));
        }
        Ok((Role::Assign(slots), Command::Fetch(query, types)))
    }

    fn call(&mut self) -> Translated<Command> {
        if self.engine == Engine::Sqlite {
            return Err(self.refusal("`EXEC`, which needs stored procedures,"));
        }
        self.parser.next_token();
        let offset = self.offset();
        let name = match self.parser.peek_token_ref().token {
            Token::LParen => return Err(self.refusal("`EXEC` of text")),
            Token::Placeholder(_) => return Err(self.refusal("`EXEC` with a return value, or of a name in a variable,")),
            _ => self.name()?,
        };
        if ["sp_", "xp_"].iter().any(|prefix| name.0.name.to_lowercase().starts_with(prefix)) {
            return Err(Refusal::of(format_args!("`EXEC` of the system procedure `{}`", name.0), self.engine, offset));
        }
        let next = &self.parser.peek_token_ref().token;
        let is_last =
            matches!(next, Token::EOF | Token::SemiColon) || (bare(next).is_some_and(is_reserved) && !self.sees("NULL"));
        Ok(Command::Call(name, if is_last { Vec::new() } else { self.list(Self::argument)? }))
    }

    fn argument(&mut self) -> Translated<(Option<String>, Expr)> {
        let mut name = None;
        if self.parser.peek_nth_token_ref(1).token == Token::Eq {
            let Some(Slot::Named(found)) =
                self.variable().map(|slot| &self.slots[slot]).filter(|slot| matches!(slot, Slot::Named(_)))
            else {
                return Err(self.refusal("a named argument that is also a variable of the batch"));
            };
            name = Some(found.clone());
            self.symbol(&Token::Eq)?;
        }
        let value = self.parse(Parser::parse_prefix)?;
        if self.sees("OUTPUT OUT") { Err(self.refusal("an `OUTPUT` parameter")) } else { Ok((name, value)) }
    }

    fn variable(&mut self) -> Option<usize> {
        if let Token::Placeholder(slot) = self.parser.next_token().token { slot.parse().ok() } else { None }
    }

    fn offset(&self) -> usize {
        offset_of(self.parser.peek_token_ref().span).unwrap_or(self.end)
    }

    fn is_at_end(&self) -> bool {
        self.parser.peek_token_ref().token == Token::EOF
    }

    fn refusal(&self, what: impl std::fmt::Display) -> Refusal {
        Refusal::of(what, self.engine, self.offset())
    }

    fn unexpected(&self) -> Refusal {
        match &self.parser.peek_token_ref().token {
            Token::EOF => self.refusal("SQL that ends too soon"),
            Token::Placeholder(_) => self.refusal("a variable or parameter in this place"),
            token => self.refusal(format_args!("`{token}` in this place")),
        }
    }

    /// Whether the next token is one of `words`.
    fn sees(&self, words: &str) -> bool {
        bare(&self.parser.peek_token_ref().token).is_some_and(|word| is_among(word, words))
    }

    /// Passes `words`, if they all come next.
    fn take(&mut self, words: &str) -> bool {
        let is_next = |(at, word)| bare(&self.parser.peek_nth_token_ref(at).token).is_some_and(|found| is_among(found, word));
        let found = words.split(' ').enumerate().all(is_next);
        if found {
            words.split(' ').for_each(|_| self.parser.advance_token());
        }
        found
    }

    fn expect(&mut self, words: &str) -> Translated<()> {
        if self.take(words) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn symbol(&mut self, token: &Token) -> Translated<()> {
        if self.parser.consume_token(token) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Translated<T>) -> Translated<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.parser.consume_token(&Token::Comma) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn parenthesized<T>(&mut self, item: impl FnMut(&mut Self) -> Translated<T>) -> Translated<Vec<T>> {
        self.symbol(&Token::LParen)?;
        let items = self.list(item)?;
        self.symbol(&Token::RParen).map(|()| items)
    }

    fn optional_columns(&mut self) -> Translated<Vec<Ident>> {
        let is_list = self.parser.peek_token_ref().token == Token::LParen
            && !bare(&self.parser.peek_nth_token_ref(1).token).is_some_and(is_reserved);
        if is_list { self.parenthesized(Self::identifier) } else { Ok(Vec::new()) }
    }

    fn sees_identifier(&self) -> bool {
        let next = &self.parser.peek_token_ref().token;
        matches!(next, Token::Word(_)) && !bare(next).is_some_and(is_reserved)
    }

    fn identifier(&mut self) -> Translated<Ident> {
        if self.sees_identifier() { self.parse(Parser::parse_identifier) } else { Err(self.unexpected()) }
    }

    fn dotted(&mut self) -> Translated<Vec<Ident>> {
        let mut parts = vec![self.identifier()?];
        while self.parser.consume_token(&Token::Period) {
            parts.push(self.identifier()?);
        }
        Ok(parts)
    }

    fn name(&mut self) -> Translated<Name> {
        let offset = self.offset();
        let parts: Vec<String> = self.dotted()?.into_iter().map(|part| part.value).collect();
        Name::new(&parts, self.database).map_err(|what| Refusal::of(what, self.engine, offset))
    }

    fn data_type(&mut self) -> Translated<DataType> {
        let offset = self.offset();
        let mut spelt = self.identifier()?.value;
        self.take("PRECISION");
        if self.parser.peek_token_ref().token == Token::LParen {
            spelt += &format!("({})", self.parenthesized(|reader| Ok(reader.parser.next_token().to_string()))?.join(","));
        }
        data_type(&spelt, 1).map_err(|what| Refusal::of(what, self.engine, offset))
    }

    fn expression(&mut self) -> Translated<Expr> {
        self.parse(Parser::parse_expr)
    }

    fn query(&mut self) -> Translated<Box<Query>> {
        self.parse(Parser::parse_query)
    }

    fn parse<T>(&mut self, part: impl FnOnce(&mut Parser<'static>) -> Result<T, ParserError>) -> Translated<T> {
        part(&mut self.parser).map_err(|error| match error {
            ParserError::RecursionLimitExceeded => self.refusal("SQL nested this deep"),
            ParserError::ParserError(message) | ParserError::TokenizerError(message) => {
                let (cause, column) = message.rsplit_once(" at Line: 1, Column: ").unwrap_or((&message, ""));
                let offset = column.parse::<usize>().map_or(self.offset(), |column| column.saturating_sub(1));
                Refusal { message: format!("bimlc cannot read this T-SQL to translate it for {}: {cause}", self.engine), offset }
            }
        })
    }
}
