//! The enums of `System.Data`.

use crate::script::Class;
use crate::script::class::enumeration;

pub static DB_TYPE: Class = enumeration!(DbType: AnsiString, Binary, Byte, Boolean, Currency, Date, DateTime, Decimal, Double, Guid,
    Int16, Int32, Int64, Object, SByte, Single, String, Time, UInt16, UInt32, UInt64, VarNumeric, AnsiStringFixedLength,
    StringFixedLength, Xml = 25, DateTime2, DateTimeOffset);

pub static SQL_DB_TYPE: Class = enumeration!(SqlDbType: BigInt, Binary, Bit, Char, DateTime, Decimal, Float, Image, Int, Money,
    NChar, NText, NVarChar, Real, UniqueIdentifier, SmallDateTime, SmallInt, SmallMoney, Text, Timestamp, TinyInt, VarBinary,
    VarChar, Variant, Xml = 25, Udt = 29, Structured, Date, Time, DateTime2, DateTimeOffset);

pub static OLE_DB_TYPE: Class = enumeration!(OleDbType: Empty, SmallInt = 2, Integer, Single, Double, Currency, Date, BSTR,
    IDispatch, Error, Boolean, Variant, IUnknown, Decimal, TinyInt = 16, UnsignedTinyInt, UnsignedSmallInt, UnsignedInt, BigInt,
    UnsignedBigInt, Filetime = 64, Guid = 72, Binary = 128, Char, WChar, Numeric, DBDate = 133, DBTime, DBTimeStamp,
    PropVariant = 138, VarNumeric, VarChar = 200, LongVarChar, VarWChar, LongVarWChar, VarBinary, LongVarBinary);

pub static ODBC_TYPE: Class = enumeration!(OdbcType: BigInt = 1, Binary, Bit, Char, DateTime, Decimal, Numeric, Double, Image, Int,
    NChar, NText, NVarChar, Real, UniqueIdentifier, SmallDateTime, SmallInt, Text, Timestamp, TinyInt, VarBinary, VarChar, Date,
    Time);

pub static COMMAND_TYPE: Class = enumeration!(CommandType: Text = 1, StoredProcedure = 4, TableDirect = 512);

pub static COMMAND_BEHAVIOR: Class = enumeration!(flags CommandBehavior: Default, SingleResult, SchemaOnly, KeyInfo = 4, SingleRow = 8,
    SequentialAccess = 16, CloseConnection = 32);

pub static CONNECTION_STATE: Class =
    enumeration!(flags ConnectionState: Closed, Open, Connecting, Executing = 4, Fetching = 8, Broken = 16);

pub static PARAMETER_DIRECTION: Class = enumeration!(ParameterDirection: Input = 1, Output, InputOutput, ReturnValue = 6);

pub static DATA_ROW_STATE: Class =
    enumeration!(flags DataRowState: Detached = 1, Unchanged, Added = 4, Deleted = 8, Modified = 16);

pub static DATA_VIEW_ROW_STATE: Class = enumeration!(flags DataViewRowState: None, Unchanged = 2, Added = 4, Deleted = 8,
    ModifiedCurrent = 16, CurrentRows = 22, ModifiedOriginal = 32, OriginalRows = 42);
