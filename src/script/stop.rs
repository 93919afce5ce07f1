//! Why a script does not go on.

use super::Value;
use crate::diagnostic::{Code, Report, Span};

pub type Outcome<T> = Result<T, Stop>;

#[derive(Clone, Debug)]
pub struct Stop(pub Box<Cause>);

#[derive(Clone, Debug)]
pub struct Cause {
    pub code: Code,
    pub message: String,
    /// The interpreter fills it in with the innermost place.
    pub span: Option<Span>,
    /// An exception's class. Nothing else can be caught.
    pub exception: Option<&'static str>,
    /// The object, if the script threw one.
    pub thrown: Option<Value>,
}

impl Stop {
    pub fn error(code: Code, message: impl Into<String>) -> Self {
        Self(Box::new(Cause { code, message: message.into(), span: None, exception: None, thrown: None }))
    }

    /// `what` is such as "`String.Intern`".
    pub fn unsupported(what: impl std::fmt::Display) -> Self {
        Self::error(Code::Unsupported, format!("bimlc does not implement {what}"))
    }

    pub fn exception(class: &'static str, message: impl Into<String>) -> Self {
        let mut stop = Self::error(Code::Template, message);
        stop.0.exception = Some(class);
        stop
    }

    /// Gives it a place, unless it has one.
    pub fn at(mut self, span: Span) -> Self {
        self.0.span.get_or_insert(span);
        self
    }

    pub fn report(&self, report: &mut Report) {
        let Cause { code, message, span, exception, .. } = &*self.0;
        report.error(*code, *span, exception.map_or(message.clone(), |class| format!("{class}: {message}")));
    }
}
