use super::{Host, Totals};
use crate::diagnostic::{Error, Result};
use crate::plan::Component;

pub fn run(_: &[Component], _: &dyn Host, _: &mut Totals) -> Result<()> {
    Err(Error::failed("data flows are not built yet"))
}
