//! Tokens for sqlparser. It sees a keyword only where the subset has one, so it cannot read T-SQL as some other dialect.

use std::any::TypeId;
use std::collections::HashMap;

use sqlparser::dialect::{Dialect, MsSqlDialect};
use sqlparser::keywords::Keyword;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Location, Span, Token, TokenWithSpan, Word};

use crate::plan::Engine;
use crate::sql::scan::{self, Kind};
use crate::sql::translate::{Refusal, Slot, Translated};

/// T-SQL's reserved words that the subset uses.
const RESERVED: &str = "ADD ALL ALTER AND AS ASC BEGIN BETWEEN BY CASCADE CASE CHECK CLUSTERED COLUMN CONSTRAINT CONVERT CREATE \
    CROSS CURRENT DECLARE DEFAULT DELETE DESC DISTINCT DROP ELSE END ESCAPE EXCEPT EXEC EXECUTE EXISTS FETCH FOREIGN FROM FULL \
    GROUP HAVING IDENTITY IF IN INDEX INNER INSERT INTERSECT INTO IS JOIN KEY LEFT LIKE MERGE NONCLUSTERED NOT NULL ON OR ORDER \
    OUTER OVER PRIMARY REFERENCES RIGHT SCHEMA SELECT SET TABLE THEN TOP TRUNCATE TRY_CONVERT UNION UNIQUE UPDATE USE VALUES VIEW \
    WHEN WHERE WITH";
/// Keywords in some places, and names in others.
const CONTEXTUAL: &str = "CAST TRY_CAST PARTITION ROWS ROW RANGE UNBOUNDED PRECEDING FOLLOWING OFFSET NEXT FIRST ONLY TIES USING";
/// The reserved words of what is outside the subset.
const REFUSED: &str = "ANY BACKUP BREAK BROWSE BULK CHECKPOINT CLOSE COLLATE COMMIT COMPUTE CONTAINS CONTAINSTABLE CONTINUE \
    CURRENT_DATE CURRENT_TIME CURRENT_USER CURSOR DATABASE DBCC DEALLOCATE DENY FOR FREETEXT FREETEXTTABLE FUNCTION GOTO GRANT \
    HOLDLOCK IDENTITYCOL IDENTITY_INSERT KILL NOCHECK OPEN OPENDATASOURCE OPENQUERY OPENROWSET OPENXML OPTION PERCENT PIVOT PRINT \
    PROC PROCEDURE RAISERROR READTEXT RECONFIGURE RESTORE RETURN REVERT REVOKE ROLLBACK ROWGUIDCOL SAVE SESSION_USER SETUSER \
    SHUTDOWN SOME STATISTICS SYSTEM_USER TABLESAMPLE TRAN TRANSACTION TRIGGER UNPIVOT UPDATETEXT USER WAITFOR WHILE WRITETEXT";
/// They change how SQL Server locks, and no result of a correct query.
const HINTS: &str = "NOLOCK READUNCOMMITTED READCOMMITTED ROWLOCK PAGLOCK TABLOCK";

pub const MAX_NESTING: usize = 32;
/// A chain of operators is a tree as deep as it is long.
const MAX_CHAIN: usize = 2000;

pub fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

pub fn is_reserved(word: &str) -> bool {
    is_among(word, RESERVED)
}

/// A token's column is its offset in the script, plus one.
pub fn offset_of(span: Span) -> Option<usize> {
    (span.start.column as usize).checked_sub(1)
}

#[derive(Debug)]
pub struct Subset;

impl Subset {
    /// Without `AS`, a reserved word starts the next clause or statement.
    fn is_alias(explicit: bool, parser: &Parser) -> bool {
        let word = bare(&parser.get_current_token().token).unwrap_or("");
        !is_reserved(word) && (explicit || !is_among(word, "USING OFFSET"))
    }
}

impl Dialect for Subset {
    fn dialect(&self) -> TypeId {
        TypeId::of::<MsSqlDialect>()
    }

    fn is_identifier_start(&self, character: char) -> bool {
        MsSqlDialect {}.is_identifier_start(character)
    }

    fn is_identifier_part(&self, character: char) -> bool {
        MsSqlDialect {}.is_identifier_part(character)
    }

    fn convert_type_before_value(&self) -> bool {
        true
    }

    fn supports_eq_alias_assignment(&self) -> bool {
        true
    }

    fn supports_try_convert(&self) -> bool {
        true
    }

    fn is_select_item_alias(&self, explicit: bool, _: &Keyword, parser: &mut Parser) -> bool {
        Self::is_alias(explicit, parser)
    }

    fn is_table_factor_alias(&self, explicit: bool, _: &Keyword, parser: &mut Parser) -> bool {
        Self::is_alias(explicit, parser)
    }
}

/// A word that is not quoted.
pub fn bare(token: &Token) -> Option<&str> {
    match token {
        Token::Word(Word { value, quote_style: None, .. }) => Some(value),
        _ => None,
    }
}

/// Splits a script's batches, and numbers their parameters and variables: a placeholder's text is its slot.
pub struct Lexer {
    pub slots: Vec<Slot>,
    engine: Engine,
    positions: usize,
    variables: HashMap<String, usize>,
}

impl Lexer {
    pub fn new(engine: Engine) -> Self {
        Self { slots: Vec::new(), engine, positions: 0, variables: HashMap::new() }
    }

    pub fn batch(&mut self, text: &str, start: usize) -> Translated<Vec<TokenWithSpan>> {
        self.variables.clear();
        let (mut tokens, mut at) = (Vec::<TokenWithSpan>::new(), 0);
        while at < text.len() {
            let place = Location::new(1, (start + at + 1) as u64);
            let (token, length) = self.next(&text[at..]).map_err(|what| Refusal::of(what, self.engine, start + at))?;
            if token == Some(Token::Period) && tokens.last().is_some_and(|last| last.token == Token::Period) {
                tokens.push(TokenWithSpan::at(name("dbo", Some('[')), place, place));
            }
            tokens.extend(token.map(|token| TokenWithSpan::at(token, place, place)));
            drop_hints(&mut tokens);
            at += length;
        }
        match first_fault(&tokens) {
            Some((what, span)) => Err(Refusal::of(what, self.engine, offset_of(span).unwrap_or(start))),
            None => Ok(tokens),
        }
    }

    fn next(&mut self, rest: &str) -> Result<(Option<Token>, usize), String> {
        let prefix = usize::from(rest.starts_with("N'") || rest.starts_with("n'"));
        let scan::Token { kind, text, .. } = scan::tokens(&rest[prefix..], Engine::SqlServer).next().ok_or("empty text")?;
        let token = match (kind, rest.as_bytes()) {
            (Kind::Comment, [b'/', ..]) if !text.ends_with("*/") => return Err("a comment that is never closed".into()),
            (Kind::Space | Kind::Comment, _) | (_, [0xEF, 0xBB, 0xBF, ..]) => return Ok((None, text.len())),
            (Kind::String, _) => Token::SingleQuotedString(unquoted(text, '\'')?),
            (Kind::QuotedName, [b'[', ..]) => name(&unquoted(text, ']')?, Some('[')),
            (Kind::QuotedName, [b'"', ..]) => name(&unquoted(text, '"')?, Some('[')),
            (_, [b'0', b'x' | b'X', ..]) => Token::HexStringLiteral(text[2..].into()),
            (_, [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..]) => {
                let length = number_length(rest.as_bytes());
                return Ok((Some(Token::Number(rest[..length].into(), false)), length));
            }
            (_, [b'@', b'@', ..] | [b'$', ..]) => return Err(format!("`{text}`")),
            (_, [b'@', ..]) => {
                let slot = *self.variables.entry(text.to_lowercase()).or_insert_with(|| {
                    self.slots.push(Slot::Named(text[1..].into()));
                    self.slots.len() - 1
                });
                Token::Placeholder(slot.to_string())
            }
            (_, [b'?', ..]) => {
                self.slots.push(Slot::Positional(self.positions));
                self.positions += 1;
                Token::Placeholder((self.slots.len() - 1).to_string())
            }
            (Kind::Word, _) if is_reserved(text) || is_among(text, CONTEXTUAL) => Token::make_word(text, None),
            (Kind::Word, _) => name(text, None),
            _ => return symbol(rest.as_bytes()).map(|(token, length)| (Some(token), length)).ok_or(format!("`{text}`")),
        };
        Ok((Some(token), prefix + text.len()))
    }
}

fn name(value: &str, quote_style: Option<char>) -> Token {
    Token::Word(Word { value: value.into(), quote_style, keyword: Keyword::NoKeyword })
}

fn unquoted(text: &str, closer: char) -> Result<String, String> {
    let inside = text[1..].strip_suffix(closer).filter(|inside| inside.matches(closer).count() % 2 == 0);
    let inside = inside.ok_or_else(|| format!("a `{}` that is never closed", &text[..1]))?;
    Ok(inside.replace(&format!("{closer}{closer}"), &closer.to_string()))
}

fn number_length(bytes: &[u8]) -> usize {
    let digits_from = |start: usize| start + bytes[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let whole = digits_from(0);
    let end = if bytes.get(whole) == Some(&b'.') { digits_from(whole + 1) } else { whole };
    match bytes[end..] {
        [b'e' | b'E', b'+' | b'-', ..] => digits_from(end + 2),
        [b'e' | b'E', b'0'..=b'9', ..] => digits_from(end + 1),
        _ => end,
    }
}

fn symbol(bytes: &[u8]) -> Option<(Token, usize)> {
    Some(match bytes {
        [b'<', b'>', ..] | [b'!', b'=', ..] => (Token::Neq, 2),
        [b'<', b'=', ..] | [b'!', b'>', ..] => (Token::LtEq, 2),
        [b'>', b'=', ..] | [b'!', b'<', ..] => (Token::GtEq, 2),
        [b'<', ..] => (Token::Lt, 1),
        [b'>', ..] => (Token::Gt, 1),
        [b'=', ..] => (Token::Eq, 1),
        [b'+', ..] => (Token::Plus, 1),
        [b'-', ..] => (Token::Minus, 1),
        [b'*', ..] => (Token::Mul, 1),
        [b'/', ..] => (Token::Div, 1),
        [b'%', ..] => (Token::Mod, 1),
        [b'(', ..] => (Token::LParen, 1),
        [b')', ..] => (Token::RParen, 1),
        [b',', ..] => (Token::Comma, 1),
        [b'.', ..] => (Token::Period, 1),
        [b';', ..] => (Token::SemiColon, 1),
        _ => return None,
    })
}

/// Removes a `WITH (hints)` or `(NOLOCK)` that has just ended.
fn drop_hints(tokens: &mut Vec<TokenWithSpan>) {
    let [before @ .., TokenWithSpan { token: Token::RParen, .. }] = &tokens[..] else { return };
    let is = |token: &TokenWithSpan, list| bare(&token.token).is_some_and(|word| is_among(word, list));
    let count = before.iter().rev().take_while(|token| token.token == Token::Comma || is(token, HINTS)).count();
    if let [.., word, TokenWithSpan { token: Token::LParen, .. }] = &before[..before.len() - count] {
        if count > 0 && is(word, "WITH") {
            tokens.truncate(tokens.len() - count - 3);
        } else if count == 1 && is(&before[before.len() - 1], "NOLOCK") {
            tokens.truncate(tokens.len() - 3);
        }
    }
}

/// The first word that is refused wherever it stands, or the place where the text becomes too deep to parse safely.
fn first_fault(tokens: &[TokenWithSpan]) -> Option<(String, Span)> {
    let (mut depth, mut operators, mut unions) = (0usize, 0, 0);
    for (at, TokenWithSpan { token, span }) in tokens.iter().enumerate() {
        let word = bare(token).unwrap_or("");
        let next = tokens.get(at + 1).and_then(|next| bare(&next.token)).unwrap_or("");
        if is_among(word, REFUSED) || (is_among(word, "OUTPUT") && is_among(next, "INSERTED DELETED")) {
            return Some((format!("`{}`", word.to_uppercase()), *span));
        }
        if (is_among(word, "CROSS OUTER") && is_among(next, "APPLY")) || (is_among(word, "BEGIN") && is_among(next, "TRY")) {
            return Some((format!("`{word} {next}`").to_uppercase(), *span));
        }
        let follows_operand = at > 0 && !matches!(tokens[at - 1].token, Token::Comma | Token::LParen);
        match token {
            Token::LParen => depth += 1,
            Token::RParen => depth = depth.saturating_sub(1),
            Token::SemiColon => (operators, unions) = (0, 0),
            Token::Comma if depth == 0 => operators = 0,
            _ if depth == 0 && is_among(word, "INSERT UPDATE DELETE SET IF") => (operators, unions) = (0, 0),
            _ if is_among(word, "UNION EXCEPT INTERSECT") => unions += 1,
            Token::Word(_) => operators += usize::from(is_among(word, "AND OR NOT IS IN LIKE BETWEEN")),
            Token::Comma | Token::Period | Token::Number(..) | Token::SingleQuotedString(_) | Token::Placeholder(_) => {}
            _ => operators += usize::from(follows_operand),
        }
        if depth > MAX_NESTING {
            return Some((format!("parentheses nested more than {MAX_NESTING} deep"), *span));
        }
        if operators.max(unions) > MAX_CHAIN {
            return Some((format!("a chain of more than {MAX_CHAIN} operators"), *span));
        }
    }
    None
}
