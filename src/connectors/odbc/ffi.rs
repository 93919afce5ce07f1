//! The part of the ODBC API that bimlc calls. The driver manager is loaded on first use, so the program starts without one.

use std::ffi::c_void;
use std::sync::OnceLock;

use libloading::Library;

use crate::diagnostic::{Error, Result};

pub type Pointer = *mut c_void;

/// The driver manager's file, and how to get it.
const MANAGER: (&[&str], &str) = if cfg!(windows) {
    (&["odbc32.dll"], "it is a part of Windows")
} else if cfg!(target_os = "macos") {
    (&["libodbc.2.dylib", "/opt/homebrew/lib/libodbc.2.dylib"], "install it with `brew install unixodbc`")
} else {
    (&["libodbc.so.2"], "install the package `unixodbc`")
};

macro_rules! api {
    ($($field:ident = $symbol:literal ($($argument:ty),*);)*) => {
        pub struct Api {
            $(pub $field: unsafe extern "system" fn($($argument),*) -> i16,)*
            _library: Library,
        }

        impl Api {
            fn load(file: &str) -> Result<Self, libloading::Error> {
                // SAFETY: the signatures are those of sql.h, sqlext.h and sqlucode.h, and the library is kept beside them.
                unsafe {
                    let library = Library::new(file)?;
                    Ok(Self { $($field: *library.get($symbol.as_bytes())?,)* _library: library })
                }
            }
        }
    };
}

type Text = *const u16;

api! {
    allocate = "SQLAllocHandle"(i16, Pointer, *mut Pointer);
    free = "SQLFreeHandle"(i16, Pointer);
    diagnose = "SQLGetDiagRecW"(i16, Pointer, i16, *mut u16, *mut i32, *mut u16, i16, *mut i16);
    set_environment = "SQLSetEnvAttr"(Pointer, i32, Pointer, i32);
    set_connection = "SQLSetConnectAttrW"(Pointer, i32, Pointer, i32);
    set_statement = "SQLSetStmtAttrW"(Pointer, i32, Pointer, i32);
    connect = "SQLDriverConnectW"(Pointer, Pointer, Text, i16, *mut u16, i16, *mut i16, u16);
    disconnect = "SQLDisconnect"(Pointer);
    info = "SQLGetInfoW"(Pointer, u16, Pointer, i16, *mut i16);
    prepare = "SQLPrepareW"(Pointer, Text, i32);
    execute = "SQLExecDirectW"(Pointer, Text, i32);
    cancel = "SQLCancel"(Pointer);
    next_result = "SQLMoreResults"(Pointer);
    count_columns = "SQLNumResultCols"(Pointer, *mut i16);
    describe_column = "SQLDescribeColW"(Pointer, u16, *mut u16, i16, *mut i16, *mut i16, *mut usize, *mut i16, *mut i16);
    column_attribute = "SQLColAttributeW"(Pointer, u16, u16, Pointer, i16, *mut i16, *mut isize);
    bind = "SQLBindCol"(Pointer, u16, i16, Pointer, isize, *mut isize);
    fetch = "SQLFetch"(Pointer);
    get_data = "SQLGetData"(Pointer, u16, i16, Pointer, isize, *mut isize);
    tables = "SQLTablesW"(Pointer, Text, i16, Text, i16, Text, i16, Text, i16);
    columns = "SQLColumnsW"(Pointer, Text, i16, Text, i16, Text, i16, Text, i16);
    primary_keys = "SQLPrimaryKeysW"(Pointer, Text, i16, Text, i16, Text, i16);
}

pub fn api() -> Result<&'static Api> {
    static API: OnceLock<Result<Api>> = OnceLock::new();
    API.get_or_init(|| load(MANAGER.0)).as_ref().map_err(Error::clone)
}

fn load(files: &[&str]) -> Result<Api> {
    files[1..].iter().fold(Api::load(files[0]), |loaded, file| loaded.or_else(|_| Api::load(file))).map_err(|cause| {
        Error::failed(format!("an ODBC connection needs the driver manager, which did not load ({cause}); {}", MANAGER.1))
    })
}

pub const ENVIRONMENT: i16 = 1;
pub const CONNECTION: i16 = 2;
pub const STATEMENT: i16 = 3;

pub const SUCCESS: i16 = 0;
pub const SUCCESS_WITH_INFO: i16 = 1;
pub const NO_DATA: i16 = 100;

/// In place of a length.
pub const NULL_DATA: isize = -1;
pub const NO_TOTAL: isize = -4;
pub const NULL_TERMINATED: i16 = -3;

pub const ATTR_CURSOR_TYPE: i32 = 6;
pub const ATTR_ROW_STATUS_PTR: i32 = 25;
pub const ATTR_ROWS_FETCHED_PTR: i32 = 26;
pub const ATTR_ROW_ARRAY_SIZE: i32 = 27;
pub const ATTR_LOGIN_TIMEOUT: i32 = 103;
pub const ATTR_TXN_ISOLATION: i32 = 108;
pub const ATTR_ODBC_VERSION: i32 = 200;
pub const CURSOR_FORWARD_ONLY: usize = 0;
pub const ROW_ERROR: u16 = 5;

pub const TXN_READ_UNCOMMITTED: usize = 1;
pub const TXN_READ_COMMITTED: usize = 2;
pub const TXN_REPEATABLE_READ: usize = 4;
pub const TXN_SERIALIZABLE: usize = 8;

pub const INFO_DRIVER_NAME: u16 = 6;
pub const INFO_DBMS_NAME: u16 = 17;
pub const INFO_IDENTIFIER_QUOTE_CHAR: u16 = 29;

pub const DESC_UNSIGNED: u16 = 8;
pub const DESC_TYPE_NAME: u16 = 14;

/// The types of columns.
pub mod sql {
    pub const CHAR: i16 = 1;
    pub const NUMERIC: i16 = 2;
    pub const DECIMAL: i16 = 3;
    pub const INTEGER: i16 = 4;
    pub const SMALLINT: i16 = 5;
    pub const FLOAT: i16 = 6;
    pub const REAL: i16 = 7;
    pub const DOUBLE: i16 = 8;
    pub const VARCHAR: i16 = 12;
    pub const DATE: i16 = 91;
    pub const TIME: i16 = 92;
    pub const TIMESTAMP: i16 = 93;
    pub const LONGVARCHAR: i16 = -1;
    pub const BINARY: i16 = -2;
    pub const VARBINARY: i16 = -3;
    pub const LONGVARBINARY: i16 = -4;
    pub const BIGINT: i16 = -5;
    pub const TINYINT: i16 = -6;
    pub const BIT: i16 = -7;
    pub const WCHAR: i16 = -8;
    pub const WVARCHAR: i16 = -9;
    pub const WLONGVARCHAR: i16 = -10;
    pub const GUID: i16 = -11;
    pub const DB2_BLOB: i16 = -98;
    pub const DB2_DECFLOAT: i16 = -360;
}

/// The forms in which a driver can hand over a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i16)]
pub enum Form {
    /// ASCII, or UTF-8 from a driver that is known to give it.
    Narrow = 1,
    Real = 7,
    Double = 8,
    Timestamp = 93,
    Bytes = -2,
    Bit = -7,
    Utf16 = -8,
    Integer = -25,
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_missing_driver_manager_is_named() {
        let message = super::load(&["no-such-driver-manager"]).err().unwrap().message;
        assert!(message.contains("needs the driver manager") && message.contains(super::MANAGER.1), "{message}");
    }
}
