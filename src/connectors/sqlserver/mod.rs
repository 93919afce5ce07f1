use super::{Endpoint, Session};
use crate::diagnostic::{Error, Result};

pub fn connect(_: &Endpoint) -> Result<Box<dyn Session>> {
    Err(Error::failed("this connector is not built yet"))
}

pub fn identity(endpoint: &Endpoint) -> Result<String> {
    Ok(endpoint.url.clone())
}
