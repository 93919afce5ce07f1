//! Connections and statements as owned values, with the driver's diagnostics as errors.

use std::ptr::{null, null_mut, without_provenance_mut};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::ffi::{self, Api, Pointer};
use super::types::Described;
use crate::diagnostic::secret::Secret;
use crate::diagnostic::{Error, ErrorKind, Result};

pub struct Handle {
    pub api: &'static Api,
    pub raw: Pointer,
    kind: i16,
}

// SAFETY: ODBC requires every handle to be usable from any thread.
unsafe impl Send for Handle {}
unsafe impl Sync for Handle {}

fn wide(text: &str) -> Vec<u16> {
    text.encode_utf16().chain([0]).collect()
}

/// The text up to its terminator. Drivers disagree on the units of the lengths that they report.
fn terminated(buffer: &[u16]) -> String {
    String::from_utf16_lossy(buffer.split(|&unit| unit == 0).next().unwrap_or_default())
}

impl Handle {
    fn new(kind: i16, parent: Option<&Handle>) -> Result<Self> {
        let (api, mut raw) = (ffi::api()?, null_mut());
        // SAFETY: the parent is live, and its owner frees the child first.
        let status = unsafe { (api.allocate)(kind, parent.map_or(null_mut(), |parent| parent.raw), &mut raw) };
        parent.map(|parent| parent.check(status)).transpose()?;
        if raw.is_null() { Err(Error::failed("the ODBC driver manager did not start")) } else { Ok(Self { api, raw, kind }) }
    }

    /// False if the call found no data.
    pub fn check(&self, status: i16) -> Result<bool> {
        match status {
            ffi::SUCCESS | ffi::SUCCESS_WITH_INFO => Ok(true),
            ffi::NO_DATA => Ok(false),
            _ => Err(self.error()),
        }
    }

    pub fn error(&self) -> Error {
        let (mut kind, mut messages) = (ErrorKind::Failed, Vec::new());
        for record in 1..=4 {
            let (mut state, mut text) = ([0; 6], [0; 1024]);
            // SAFETY: a state has five characters, and the text's room is given.
            let status = unsafe {
                (self.api.diagnose)(self.kind, self.raw, record, state.as_mut_ptr(), &mut 0, text.as_mut_ptr(), 1023, &mut 0)
            };
            if !matches!(status, ffi::SUCCESS | ffi::SUCCESS_WITH_INFO) {
                break;
            }
            let state = terminated(&state);
            // A lost connection, a deadlock, or a server that is shutting down.
            if matches!(state.as_str(), "08S01" | "08003" | "08006" | "40001" | "40P01" | "57P01") {
                kind = ErrorKind::Transient;
            }
            messages.push(format!("{} (SQLSTATE {state})", terminated(&text).split_whitespace().collect::<Vec<_>>().join(" ")));
        }
        messages.dedup();
        Error::new(
            kind,
            if messages.is_empty() { "the ODBC driver failed and gave no cause".into() } else { messages.join("; ") },
        )
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and is not used again.
        unsafe {
            if self.kind == ffi::CONNECTION {
                (self.api.disconnect)(self.raw);
            }
            (self.api.free)(self.kind, self.raw);
        }
    }
}

/// It has one statement at a time. The fields are freed in their order.
pub struct Connection {
    /// The address of the open statement, for `cancel`.
    running: Mutex<Option<usize>>,
    handle: Handle,
    _environment: Handle,
}

impl Connection {
    pub fn open(string: &Secret, timeout: Option<Duration>) -> Result<Self> {
        let environment = Handle::new(ffi::ENVIRONMENT, None)?;
        let api = environment.api;
        // SAFETY: this attribute is a number.
        environment
            .check(unsafe { (api.set_environment)(environment.raw, ffi::ATTR_ODBC_VERSION, without_provenance_mut(3), 0) })?;
        let handle = Handle::new(ffi::CONNECTION, Some(&environment))?;
        let connection = Self { running: Mutex::default(), handle, _environment: environment };
        if let Some(timeout) = timeout {
            // It only ends an attempt that the caller has given up already.
            let _ = connection.set(ffi::ATTR_LOGIN_TIMEOUT, timeout.as_secs().min(3600) as usize + 1);
        }
        let (string, raw) = (wide(string.expose()), connection.handle.raw);
        // SAFETY: the string is terminated, and neither a dialog nor the completed string is asked for.
        let status = unsafe { (api.connect)(raw, null_mut(), string.as_ptr(), ffi::NULL_TERMINATED, null_mut(), 0, &mut 0, 0) };
        connection.handle.check(status)?;
        Ok(connection)
    }

    /// Sets an attribute that is a number.
    pub fn set(&self, attribute: i32, value: usize) -> Result<()> {
        let Handle { api, raw, .. } = self.handle;
        // SAFETY: the driver does not follow the pointer of a numeric attribute.
        self.handle.check(unsafe { (api.set_connection)(raw, attribute, without_provenance_mut(value), 0) }).map(drop)
    }

    pub fn info(&self, kind: u16) -> Result<String> {
        let (Handle { api, raw, .. }, mut text) = (&self.handle, [0u16; 256]);
        // SAFETY: the room is given in bytes.
        self.handle.check(unsafe { (api.info)(*raw, kind, text.as_mut_ptr().cast(), 510, &mut 0) })?;
        Ok(terminated(&text))
    }

    fn running(&self) -> MutexGuard<'_, Option<usize>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn statement(&self) -> Result<Statement<'_>> {
        let statement = Statement { handle: Handle::new(ffi::STATEMENT, Some(&self.handle))?, connection: self };
        *self.running() = Some(statement.handle.raw.expose_provenance());
        // The standard's default, but not every driver's.
        statement.set(ffi::ATTR_CURSOR_TYPE, ffi::CURSOR_FORWARD_ONLY)?;
        Ok(statement)
    }

    /// Asks the server to stop what another thread is waiting for.
    pub fn cancel(&self) {
        if let Some(address) = *self.running() {
            // SAFETY: the statement is not freed while the lock is held.
            unsafe { (self.handle.api.cancel)(std::ptr::with_exposed_provenance_mut(address)) };
        }
    }
}

pub struct Statement<'c> {
    pub handle: Handle,
    connection: &'c Connection,
}

/// What a catalog function is asked for.
pub enum Listing<'a> {
    Tables,
    Columns(&'a str),
    PrimaryKey(&'a str),
}

impl Statement<'_> {
    /// Sets an attribute that is a number.
    pub fn set(&self, attribute: i32, value: usize) -> Result<()> {
        let Handle { api, raw, .. } = self.handle;
        // SAFETY: the driver does not follow the pointer of a numeric attribute.
        self.handle.check(unsafe { (api.set_statement)(raw, attribute, without_provenance_mut(value), 0) }).map(drop)
    }

    pub fn prepare(&self, sql: &str) -> Result<()> {
        let Handle { api, raw, .. } = self.handle;
        // SAFETY: the text is terminated.
        self.handle.check(unsafe { (api.prepare)(raw, wide(sql).as_ptr(), ffi::NULL_TERMINATED.into()) }).map(drop)
    }

    pub fn execute(&self, sql: &str) -> Result<()> {
        let Handle { api, raw, .. } = self.handle;
        // SAFETY: the text is terminated.
        self.handle.check(unsafe { (api.execute)(raw, wide(sql).as_ptr(), ffi::NULL_TERMINATED.into()) }).map(drop)
    }

    pub fn list(&self, catalog: Option<&str>, schema: Option<&str>, listing: Listing) -> Result<()> {
        let Handle { api, raw, .. } = self.handle;
        let (catalog, schema) = (catalog.map(wide), schema.map(wide));
        let argument = |text: &Option<Vec<u16>>| text.as_ref().map_or((null(), 0), |text| (text.as_ptr(), ffi::NULL_TERMINATED));
        let ((c, c_length), (s, s_length), end) = (argument(&catalog), argument(&schema), ffi::NULL_TERMINATED);
        // SAFETY: each text is terminated or null, and outlives the call.
        let status = unsafe {
            match listing {
                Listing::Tables => (api.tables)(raw, c, c_length, s, s_length, wide("%").as_ptr(), end, null(), 0),
                Listing::Columns(table) => {
                    (api.columns)(raw, c, c_length, s, s_length, wide(table).as_ptr(), end, wide("%").as_ptr(), end)
                }
                Listing::PrimaryKey(table) => (api.primary_keys)(raw, c, c_length, s, s_length, wide(table).as_ptr(), end),
            }
        };
        self.handle.check(status).map(drop)
    }

    /// Moves to the next result that has columns. False if there is none.
    pub fn next_result(&self) -> Result<bool> {
        // SAFETY: the handle is live.
        while self.handle.check(unsafe { (self.handle.api.next_result)(self.handle.raw) })? {
            if self.width()? > 0 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn width(&self) -> Result<u16> {
        let mut count = 0;
        // SAFETY: the handle is live.
        self.handle.check(unsafe { (self.handle.api.count_columns)(self.handle.raw, &mut count) })?;
        Ok(count.max(0) as u16)
    }

    /// The name and type of a column of the result, counting from 1.
    pub fn column(&self, number: u16) -> Result<(String, Described)> {
        let Handle { api, raw, .. } = self.handle;
        let (mut name, mut type_name) = ([0u16; 1024], [0u16; 256]);
        let (mut kind, mut size, mut digits, mut unsigned) = (0, 0, 0, 0);
        // SAFETY: the name's room is given in characters, and the type name's in bytes.
        unsafe {
            let name = name.as_mut_ptr();
            self.handle.check((api.describe_column)(
                raw,
                number,
                name,
                1023,
                &mut 0,
                &mut kind,
                &mut size,
                &mut digits,
                &mut 0,
            ))?;
            let text = type_name.as_mut_ptr().cast();
            self.handle.check((api.column_attribute)(raw, number, ffi::DESC_TYPE_NAME, text, 510, &mut 0, &mut 0))?;
            self.handle.check((api.column_attribute)(raw, number, ffi::DESC_UNSIGNED, null_mut(), 0, &mut 0, &mut unsigned))?;
        }
        let type_name = terminated(&type_name).to_lowercase();
        Ok((
            terminated(&name),
            Described { kind, type_name, size: size as i64, digits: Some(digits.into()), unsigned: unsigned == 1 },
        ))
    }
}

impl Drop for Statement<'_> {
    fn drop(&mut self) {
        *self.connection.running() = None;
    }
}
