//! Finds the names in an expression's text.

use std::ops::Range;

use super::Problem;
use super::lexer::Lexer;
use super::parser::{self, Form};
use crate::types::{Field, position_of};

pub enum Name {
    Column {
        /// The component's name in `[Source].[Column]`.
        source: Option<String>,
        name: String,
        /// Whether more is done with it than to copy it, cast it or test it for NULL.
        is_operand: bool,
    },
    Variable(String),
    Function,
}

/// Each name and where it stands, in the order written.
pub fn names(text: &str) -> Result<Vec<(Range<usize>, Name)>, Problem> {
    let (syntax, mut found) = (parser::parse(text)?, Vec::new());
    let mut pending = vec![(&syntax, false)];
    while let Some((syntax, is_operand)) = pending.pop() {
        let start = syntax.offset;
        let place = |tokens: usize| {
            let mut lexer = Lexer::new(&text[start..]);
            (0..tokens).try_for_each(|_| lexer.token().map(drop)).map(|()| start..start + lexer.offset())
        };
        let mut computes = true;
        match &syntax.form {
            Form::Column { source, name } => {
                let place = place(if source.is_some() { 3 } else { 1 })?;
                found.push((place, Name::Column { source: source.clone(), name: name.clone(), is_operand }));
            }
            Form::Variable(name) => found.push((place(1)?, Name::Variable(name.clone()))),
            Form::Call(_) => {
                computes = !text[place(1)?].eq_ignore_ascii_case("ISNULL");
                found.push((place(1)?, Name::Function));
            }
            Form::Cast(_) => computes = false,
            _ => {}
        }
        pending.extend(syntax.operands.iter().rev().map(|operand| (operand, computes)));
    }
    Ok(found)
}

/// The column that `[source].[name]` means.
pub fn column_position(columns: &[Field], source: Option<&str>, name: &str) -> Option<usize> {
    let position = |name: &str| position_of(columns.iter().map(|field| field.name.as_str()), name);
    source.and_then(|source| position(&format!("{source}.{name}"))).or_else(|| position(name))
}
