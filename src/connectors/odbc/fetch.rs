//! Fetches a result's values as bytes: a block of rows at a time, or row by row where a column is long.

use super::ffi::{self, Form};
use super::handles::Statement;
use crate::diagnostic::{Error, Result};

const BLOCK_BYTES: usize = 1 << 20;
const BLOCK_ROWS: usize = 1024;
const PIECE_BYTES: usize = 64 * 1024;

pub enum Cell<'a> {
    Null,
    Whole(&'a [u8]),
    /// The start of a value that is longer than the driver said that it could be.
    Cut(&'a [u8]),
}

/// Room for the driver to write in, aligned for any form.
struct Buffer(Vec<u64>);

impl Buffer {
    fn new(bytes: usize) -> Self {
        Self(vec![0; bytes.div_ceil(8)])
    }

    fn bytes(&self) -> &[u8] {
        // SAFETY: any initialised memory may be read as bytes.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr().cast(), self.0.len() * 8) }
    }
}

/// The bytes that a driver puts after a value of varying length. `None` for a form of one size.
fn terminator(form: Form) -> Option<usize> {
    match form {
        Form::Bytes => Some(0),
        Form::Narrow => Some(1),
        Form::Utf16 => Some(2),
        _ => None,
    }
}

struct Bound {
    form: Form,
    stride: usize,
    values: Buffer,
    lengths: Vec<isize>,
}

impl Bound {
    #[inline]
    fn cell(&self, row: usize) -> Cell<'_> {
        let slot = &self.values.bytes()[row * self.stride..][..self.stride];
        match (self.lengths[row], terminator(self.form)) {
            (ffi::NULL_DATA, _) => Cell::Null,
            (_, None) => Cell::Whole(slot),
            (length, Some(end)) if (0..=(self.stride - end) as isize).contains(&length) => Cell::Whole(&slot[..length as usize]),
            (_, Some(end)) => Cell::Cut(&slot[..self.stride - end]),
        }
    }
}

/// The driver holds pointers into the buffers, so the statement is the first field and is freed first.
pub struct Cursor<'c> {
    pub statement: Statement<'c>,
    /// Drivers need only allow pieces after the last bound column, so these are the columns before the first long one.
    bound: Vec<Bound>,
    unbound: Vec<(Form, usize)>,
    statuses: Vec<u16>,
    fetched: Vec<usize>,
    piece: Buffer,
    long: Vec<u8>,
}

impl<'c> Cursor<'c> {
    /// `forms` has each column's form, and the size of its values unless they are long.
    pub fn new(statement: Statement<'c>, forms: &[(Form, Option<usize>)]) -> Result<Self> {
        let strides: Vec<usize> = forms.iter().map_while(|form| form.1).collect();
        let has_long = strides.len() < forms.len();
        let rows = if has_long { 1 } else { (BLOCK_BYTES / strides.iter().sum::<usize>().max(1)).clamp(1, BLOCK_ROWS) };
        let bound = |(&(form, _), &stride)| Bound { form, stride, values: Buffer::new(stride * rows), lengths: vec![0; rows] };
        let mut cursor = Self {
            statement,
            bound: forms.iter().zip(&strides).map(bound).collect(),
            unbound: forms[strides.len()..].iter().map(|&(form, size)| (form, size.unwrap_or(0))).collect(),
            statuses: vec![0; rows],
            fetched: vec![0],
            piece: Buffer::new(if has_long { PIECE_BYTES } else { 0 }),
            long: Vec::new(),
        };
        cursor.statement.set(ffi::ATTR_ROW_ARRAY_SIZE, rows)?;
        let handle = &cursor.statement.handle;
        let (api, raw) = (handle.api, handle.raw);
        // SAFETY: each buffer has room for `rows` values, is never resized, and outlives the statement.
        unsafe {
            handle.check((api.set_statement)(raw, ffi::ATTR_ROWS_FETCHED_PTR, cursor.fetched.as_mut_ptr().cast(), 0))?;
            handle.check((api.set_statement)(raw, ffi::ATTR_ROW_STATUS_PTR, cursor.statuses.as_mut_ptr().cast(), 0))?;
            for (number, column) in (1..).zip(&mut cursor.bound) {
                let (values, lengths) = (column.values.0.as_mut_ptr().cast(), column.lengths.as_mut_ptr());
                handle.check((api.bind)(raw, number, column.form as i16, values, column.stride as isize, lengths))?;
            }
        }
        Ok(cursor)
    }

    /// How many rows the next block has. `None` after the last.
    pub fn next_block(&mut self) -> Result<Option<usize>> {
        let handle = &self.statement.handle;
        // SAFETY: the bound buffers are live, and nothing borrows them.
        if !handle.check(unsafe { (handle.api.fetch)(handle.raw) })? {
            return Ok(None);
        }
        let rows = self.fetched[0].min(self.statuses.len());
        // A block with a failed row counts as a success with a warning.
        if self.statuses[..rows].contains(&ffi::ROW_ERROR) { Err(handle.error()) } else { Ok(Some(rows)) }
    }

    /// Each cell of a row must be asked for once, in order.
    #[inline]
    pub fn cell(&mut self, row: usize, column: usize) -> Result<Cell<'_>> {
        if column < self.bound.len() { Ok(self.bound[column].cell(row)) } else { self.in_pieces(column) }
    }

    fn in_pieces(&mut self, column: usize) -> Result<Cell<'_>> {
        let (handle, (form, size)) = (&self.statement.handle, self.unbound[column - self.bound.len()]);
        self.long.clear();
        loop {
            let (piece, mut left) = (self.piece.0.as_mut_ptr().cast(), 0);
            // SAFETY: the piece has the room that is given.
            let status = unsafe {
                (handle.api.get_data)(handle.raw, column as u16 + 1, form as i16, piece, PIECE_BYTES as isize, &mut left)
            };
            let has_data = handle.check(status)?;
            let room = PIECE_BYTES - terminator(form).unwrap_or(0);
            match left {
                _ if !has_data && self.long.is_empty() => return Ok(Cell::Whole(&[])),
                _ if !has_data => return Ok(Cell::Cut(&self.long)),
                ffi::NULL_DATA => return Ok(Cell::Null),
                _ if terminator(form).is_none() => return Ok(Cell::Whole(&self.piece.bytes()[..size])),
                0.. if left as usize <= room => {
                    self.long.extend_from_slice(&self.piece.bytes()[..left as usize]);
                    return Ok(Cell::Whole(&self.long));
                }
                0.. | ffi::NO_TOTAL => self.long.extend_from_slice(&self.piece.bytes()[..room]),
                _ => return Err(Error::failed(format!("the ODBC driver gave {left} as the length of a value"))),
            }
        }
    }
}
