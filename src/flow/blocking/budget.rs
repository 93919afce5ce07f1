//! The memory that the blocking components of a process share.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

use crate::diagnostic::{Error, Result};

const DEFAULT_MB: usize = 256;

#[derive(Clone)]
pub struct Budget {
    /// For held rows. The rest of the budget is for batches in flight and the allocator's slack.
    limit: usize,
    used: Arc<AtomicUsize>,
}

impl Budget {
    pub fn new(bytes: usize) -> Self {
        Self { limit: bytes / 2, used: Arc::default() }
    }

    /// The process's own, of `BIMLC_MEMORY_MB`.
    pub fn shared() -> Result<Self> {
        static SHARED: LazyLock<Result<Budget>> = LazyLock::new(|| {
            let Some(set) = std::env::var_os("BIMLC_MEMORY_MB").filter(|set| !set.is_empty()) else {
                return Ok(Budget::new(DEFAULT_MB << 20));
            };
            let megabytes = set.to_str().and_then(|text| text.trim().parse::<usize>().ok()).filter(|&megabytes| megabytes > 0);
            megabytes.map(|megabytes| Budget::new(megabytes.saturating_mul(1 << 20))).ok_or_else(|| {
                Error::usage(format!("BIMLC_MEMORY_MB is `{}`, but must be a number of megabytes, such as 512", set.display()))
            })
        });
        SHARED.clone()
    }

    pub(super) fn share(&self) -> Share {
        Share { budget: self.clone(), bytes: 0 }
    }
}

/// What one holder uses of a budget, until it is dropped.
pub(super) struct Share {
    pub budget: Budget,
    bytes: usize,
}

impl Share {
    pub fn grow(&mut self, bytes: usize) {
        self.bytes += bytes;
        self.budget.used.fetch_add(bytes, Relaxed);
    }

    /// Whether its holder should spill. A small one need not, or it would write a file for every batch while another holds the rest.
    pub fn is_over(&self) -> bool {
        self.budget.used.load(Relaxed) > self.budget.limit && self.bytes > self.budget.limit / 32
    }

    /// For a holder that cannot give memory back, and so leaves half of it to others.
    pub fn is_over_half(&self) -> bool {
        self.is_over() || self.bytes > self.budget.limit / 2
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.budget.used.fetch_sub(self.bytes, Relaxed);
    }
}
