//! Matches values against the patterns of `is` and `case`.

use super::basic::Basic;
use super::lookup::Target;
use super::scope::Slot;
use super::{Machine, numbers};
use crate::script::tree::{Expression, Operator, Pattern, Type};
use crate::script::{Outcome, Value, parse};

impl Machine<'_> {
    pub(super) fn fits_pattern(&mut self, value: &Value, pattern: &Pattern) -> Outcome<bool> {
        self.deeper(|machine| match pattern {
            Pattern::Compare(operator, other) => machine.fits_constant(value, *operator, other),
            Pattern::Member(_, _) if matches!(value, Value::Null) => Ok(false),
            Pattern::Member(name, inner) => {
                machine.get_member(&Target::Value(value.clone()), name).and_then(|member| machine.fits_pattern(&member, inner))
            }
            Pattern::Parts(patterns) => machine.fits_parts(value, patterns),
            Pattern::Type(kind, name) => {
                if let Some(constant) = machine.constant_named_like(kind)? {
                    return machine.are_equal(value, &constant);
                }
                let fits = &*kind.name == "var" || machine.is_of(value, kind)?;
                if let Some(name) = name {
                    machine.scope.declare(Slot::new(name.clone(), None, if fits { value.clone() } else { Value::Null }));
                }
                Ok(fits)
            }
            Pattern::Not(inner) => machine.fits_pattern(value, inner).map(|fits| !fits),
            Pattern::All(patterns) => patterns.iter().try_fold(true, |all, inner| Ok(all && machine.fits_pattern(value, inner)?)),
            Pattern::Any(patterns) => {
                patterns.iter().try_fold(false, |any, inner| Ok(any || machine.fits_pattern(value, inner)?))
            }
        })
    }

    /// In `x is Colour.Red`, a parser cannot tell a constant from a type.
    fn constant_named_like(&mut self, kind: &Type) -> Outcome<Option<Value>> {
        let Some((owner, name)) = kind.name.rsplit_once('.') else {
            let is_type = &*kind.name == "var" || Basic::of_type(kind).is_some() || self.declared_as(kind).is_some();
            let place = if is_type { None } else { self.find_name(&kind.name, false)? };
            return place.map(|place| self.read(&place)).transpose();
        };
        match self.find_type(super::names::last_name(owner), false) {
            Some(named) if self.has_static(&named, name) => self.get_member(&Target::Type(named), name).map(Some),
            _ => Ok(None),
        }
    }

    /// In `case Name:` it is the other way round, and what was read as a constant may be a type.
    fn fits_constant(&mut self, value: &Value, operator: Operator, written: &Expression) -> Outcome<bool> {
        let target = if self.is_vb() { Target::Value(self.evaluate(written)?) } else { self.target(written)? };
        let name = match &target {
            Target::Type(named) => Some(named.name()),
            Target::Path(path) => Some(&**path),
            _ => None,
        };
        if let Some(fits) = name.and_then(|name| self.matches(value, &parse::named_type(written.span, name))) {
            return Ok(fits);
        }
        let constant = if let Target::Value(constant) = target { constant } else { self.evaluate(written)? };
        if !self.is_vb() && operator != Operator::Equal && numbers::promoted(value, &constant).is_none() {
            return Ok(false);
        }
        let result = self.binary(operator, value.clone(), constant)?;
        self.truth(result)
    }

    fn fits_parts(&mut self, value: &Value, patterns: &[Pattern]) -> Outcome<bool> {
        if matches!(value, Value::Null) {
            return Ok(false);
        }
        let parts = self.taken_apart(value, patterns.len())?;
        parts.iter().zip(patterns).try_fold(true, |all, (part, pattern)| Ok(all && self.fits_pattern(part, pattern)?))
    }
}
