//! Calls the operators and conversions that a script's own classes declare.

use super::Machine;
use super::basic::Basic;
use super::functions::Role;
use super::lookup::Target;
use super::names::last_name;
use super::objects::Instance;
use super::program::Named;
use crate::script::tree::Type;
use crate::script::{Outcome, Value};

pub const IMPLICIT: &[&str] = &["op_Implicit"];
pub const EXPLICIT: &[&str] = &["op_Implicit", "op_Explicit"];

impl Machine<'_> {
    /// `None` if no operand's class has an operator of one of these names.
    pub(super) fn overloaded(&mut self, names: &[&str], operands: &[&Value]) -> Outcome<Option<Value>> {
        for instance in operands.iter().filter_map(|operand| operand.downcast::<Instance>()) {
            if let Some(name) = names.iter().find(|name| instance.class.find(name, false).is_some()) {
                let (class, operands) = (Named::User(instance.class.clone()), operands.iter().copied().cloned());
                return self.call_member(&Target::Type(class), name, &mut operands.collect::<Vec<_>>().into()).map(Some);
            }
        }
        Ok(None)
    }

    /// `None` if the value needs no conversion, or neither its class nor the wanted one declares one that fits.
    pub(super) fn converted(&mut self, names: &[&str], value: &Value, to: &Type) -> Outcome<Option<Value>> {
        let own = value.downcast::<Instance>().map(|instance| instance.class.clone());
        let wanted = match Basic::of_type(to).is_none().then(|| self.declared_as(to)).flatten() {
            Some(Named::User(class)) if !matches!(value, Value::Null) => Some(class),
            _ => None,
        };
        let classes = own.iter().chain(&wanted);
        let mut candidates: Vec<_> =
            classes.flat_map(|class| names.iter().flat_map(|name| class.overloads(name, Role::Method, false))).collect();
        candidates.retain(|(_, function)| {
            function.result.as_ref().is_some_and(|result| last_name(&result.name) == last_name(&to.name))
        });
        if candidates.is_empty() || self.matches(value, to) == Some(true) {
            return Ok(None);
        }
        self.call_best(candidates, &Value::Null, &mut vec![value.clone()].into(), true)
    }
}
