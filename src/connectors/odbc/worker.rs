//! Runs a driver's calls on a thread of their own, since they cannot look out for Ctrl-C or a time-out.

use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::connectors::blocking::{POLL, check_wait};
use crate::diagnostic::{Error, Result, interrupt};

/// How long a driver gets to stop once it has been asked to.
const GRACE: Duration = Duration::from_secs(2);

pub type Emit<'a, T> = dyn FnMut(T) -> Result<()> + 'a;

/// Passes what `work` emits to `each`. If that fails or a wait must end, `cancel` is called and `work` is left to stop.
pub fn stream<T: Send + 'static>(
    timeout: Option<Duration>,
    work: impl FnOnce(&mut Emit<T>) -> Result<()> + Send + 'static,
    cancel: impl FnOnce() + Send + 'static,
    each: &mut Emit<T>,
) -> Result<()> {
    let (sender, receiver) = sync_channel(2);
    let worker = thread::Builder::new()
        .spawn(move || work(&mut |item| sender.send(item).map_err(|_| Error::failed("the rows are no longer wanted"))))?;
    let mut started = Instant::now();
    let error = loop {
        let step = match receiver.recv_timeout(POLL) {
            Ok(item) => interrupt::check().and_then(|()| each(item)).map(|()| started = Instant::now()),
            Err(RecvTimeoutError::Timeout) => check_wait(started, timeout),
            Err(RecvTimeoutError::Disconnected) => {
                return worker.join().unwrap_or_else(|_| Err(Error::failed("the ODBC reader stopped unexpectedly")));
            }
        };
        if let Err(error) = step {
            break error;
        }
    };
    drop(receiver);
    let (canceller, asked) = (thread::Builder::new().spawn(cancel), Instant::now());
    while !(worker.is_finished() && canceller.iter().all(JoinHandle::is_finished)) && asked.elapsed() < GRACE {
        thread::sleep(Duration::from_millis(5));
    }
    Err(error)
}
