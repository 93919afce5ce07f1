//! A reader on a thread of its own, so that reading overlaps writing.

use std::sync::mpsc::sync_channel;

use crate::connectors::Rows;
use crate::diagnostic::{Error, Result, interrupt};
use crate::types::Batch;

pub type Sink<'a> = dyn FnMut(Batch) -> Result<()> + 'a;

/// `consume` gets what `produce` sends, with up to `depth` batches waiting between them. The rows end only when `produce` has
/// succeeded: its failure, or its death, is an error among them.
pub fn pipe<T>(
    depth: usize,
    produce: impl FnOnce(&mut Sink) -> Result<()> + Send,
    consume: impl FnOnce(&mut Rows) -> Result<T>,
) -> Result<T> {
    let (sender, receiver) = sync_channel::<Result<Option<Batch>>>(depth);
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let result = produce(&mut |batch| match batch.rows {
                0 => Ok(()),
                _ => sender.send(Ok(Some(batch))).map_err(|_| Error::failed("the writer has stopped")),
            });
            // If nobody listens, the writer has an error of its own.
            let _ = sender.send(result.map(|()| None));
        });
        let next = move || {
            interrupt::check()
                .and_then(|()| receiver.recv().unwrap_or_else(|_| Err(Error::failed("the reader ended unexpectedly"))))
                .transpose()
        };
        consume(&mut std::iter::from_fn(next).fuse())
    })
}
