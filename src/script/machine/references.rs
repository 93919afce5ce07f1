//! Gives what a function left in a `ref`, `out` or `ByRef` parameter back to where the argument came from.

use super::Machine;
use super::calls::Arguments;
use super::lookup::{Place, Target};
use crate::script::tree::{Argument, Expression, Form};
use crate::script::{Outcome, Value};

/// Where a VB argument was read, and what stood in brackets after that. Only the callee knows whether it is written back.
pub type Origin<'e> = (Place<'e>, Vec<Value>);

impl Machine<'_> {
    pub(super) fn evaluate_with_origin<'e>(&mut self, argument: &'e Expression) -> Outcome<(Value, Option<Origin<'e>>)> {
        let read = |machine: &mut Self| match &argument.form {
            Form::Name(..) | Form::Member { .. } => {
                let place = machine.locate(argument)?;
                Ok((machine.read(&place)?, Some((place, Vec::new()))))
            }
            Form::Call { target, arguments } => machine.call_written(argument.span, target, arguments),
            _ => Ok((machine.evaluate(argument)?, None)),
        };
        self.deeper(read).map_err(|stop| stop.at(argument.span))
    }

    pub(super) fn hand_back(&mut self, written: &[Argument], origins: &[Option<Origin>], arguments: &Arguments) -> Outcome<()> {
        for (position, (argument, value)) in written.iter().zip(&arguments.values).enumerate() {
            if argument.by_reference {
                self.assign_value(&argument.value, value.clone())?;
            } else if let Some(Some(origin)) = origins.get(position).filter(|_| arguments.returned.contains(&position)) {
                self.write_back(origin, value.clone()).map_err(|stop| stop.at(argument.value.span))?;
            }
        }
        Ok(())
    }

    /// What cannot be set is passed by value, whatever the parameter says.
    fn write_back(&mut self, (place, indexes): &Origin, value: Value) -> Outcome<()> {
        let mut arguments = Arguments::from(indexes.clone()).and(value.clone());
        let collection = match place {
            Place::Slot(..) if indexes.is_empty() => return self.write_place(place, value),
            Place::Member(owner, name) if indexes.is_empty() || self.takes_indexes(owner, name) => {
                return self.try_set(owner, name, &mut arguments).map(drop);
            }
            Place::Member(owner, name) => self.property(owner, name)?,
            _ => Some(self.read(place)?).filter(|_| !indexes.is_empty()),
        };
        collection.map_or(Ok(()), |collection| self.try_set(&Target::Value(collection), "Item", &mut arguments).map(drop))
    }
}
