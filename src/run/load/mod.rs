use super::{Options, Runner, TaskRecord};
use crate::diagnostic::{Error, Result};
use crate::plan::Load;
#[derive(Default)]
pub struct SourceTables(());
impl SourceTables {
    pub fn check(&self, _: &Runner, _: &Load, _: &[&Load]) -> Result<()> {
        Ok(())
    }
}
pub fn check_since(_: &[&Load], _: &Options) -> Result<()> {
    Ok(())
}
pub fn run(_: &Runner, _: &Load, _: &str, _: &mut TaskRecord) -> Result<()> {
    Err(Error::failed("loading is not built yet"))
}
