//! Holds batches until they can be used: in memory while they are few, then in a temporary file.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufWriter, Seek};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::UInt64Type;
use arrow_array::{ArrayRef, RecordBatch, UInt64Array};
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;

use crate::diagnostic::{Error, Result};
use crate::types::{Batch, DataType, Origin, Vector};

const MEMORY_BYTES: usize = 8 << 20;

/// All its batches have the same columns and no faults. Their files and lines are kept.
#[derive(Default)]
pub struct Spool {
    held: Vec<Batch>,
    bytes: usize,
    file: Option<StreamWriter<BufWriter<File>>>,
    types: Vec<DataType>,
    /// For each batch in the file, its origin's file and whether it has lines.
    origins: VecDeque<(Option<Arc<str>>, bool)>,
}

fn failure(error: impl std::fmt::Display) -> Error {
    Error::failed(format!("cannot use a temporary file in {}: {error}", std::env::temp_dir().display()))
}

impl Spool {
    /// One that holds nothing in memory.
    pub fn on_disk() -> Self {
        Self { bytes: MEMORY_BYTES, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.held.is_empty() && self.file.is_none()
    }

    pub fn push(&mut self, batch: Batch) -> Result<()> {
        if batch.rows == 0 {
            return Ok(());
        }
        if self.bytes < MEMORY_BYTES {
            self.bytes += batch.bytes();
            self.held.push(batch);
            return Ok(());
        }
        let Origin { file, mut lines, .. } = batch.origin;
        self.origins.push_back((file, !lines.is_empty()));
        lines.resize(batch.rows, 0);
        let arrays = batch.columns.iter().map(Vector::to_array).chain([Arc::new(UInt64Array::from(lines)) as ArrayRef]);
        let record = RecordBatch::try_from_iter_with_nullable(arrays.map(|array| ("", array, true))).map_err(failure)?;
        let writer = match &mut self.file {
            Some(writer) => writer,
            None => {
                self.types = batch.columns.iter().map(|column| column.data_type).collect();
                self.file.insert(
                    StreamWriter::try_new_buffered(tempfile::tempfile().map_err(failure)?, &record.schema()).map_err(failure)?,
                )
            }
        };
        writer.write(&record).map_err(failure)
    }

    /// The batches, in the order in which they came.
    pub fn drain(self) -> Result<impl Iterator<Item = Result<Batch>> + Send> {
        let Self { held, file, types, mut origins, .. } = self;
        let reopen = |writer: StreamWriter<BufWriter<File>>| {
            let mut file = writer.into_inner().map_err(failure)?.into_inner().map_err(failure)?;
            file.rewind().map_err(failure)?;
            StreamReader::try_new_buffered(file, None).map_err(failure)
        };
        let restore = move |record: Result<RecordBatch, arrow_schema::ArrowError>| {
            let (record, (file, has_lines)) = (record.map_err(failure)?, origins.pop_front().unwrap_or_default());
            let columns =
                types.iter().zip(record.columns()).map(|(&data_type, array)| Vector::from_array(data_type, array)).collect();
            let lines =
                if has_lines { record.column(types.len()).as_primitive::<UInt64Type>().values().to_vec() } else { Vec::new() };
            Ok(Batch { origin: Origin { file, lines, raw: None }, ..Batch::new(columns, record.num_rows()) })
        };
        Ok(held.into_iter().map(Ok).chain(file.map(reopen).transpose()?.into_iter().flatten().map(restore)))
    }
}
