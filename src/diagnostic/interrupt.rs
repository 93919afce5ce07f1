//! Ctrl-C. Every wait and every batch checks for it, and the error that results rolls the work back.

use std::sync::atomic::{AtomicBool, Ordering};

use super::{Error, ErrorKind, Result};

static REQUESTED: AtomicBool = AtomicBool::new(false);

/// Asks all work to stop, and says whether that had been asked before.
pub fn request() -> bool {
    REQUESTED.swap(true, Ordering::Relaxed)
}

pub fn check() -> Result<()> {
    if REQUESTED.load(Ordering::Relaxed) { Err(Error::new(ErrorKind::Interrupted, "interrupted")) } else { Ok(()) }
}
