//! VB's constants and enumerations.

use crate::script::class::{enumeration, static_get};
use crate::script::{Class, Value};

pub static COMPARE_METHOD: Class = enumeration!(CompareMethod: Binary, Text);
pub static CONVERSION: Class = enumeration!(flags VbStrConv: None, Uppercase, Lowercase, ProperCase);
pub static DATE_FORMAT: Class = enumeration!(DateFormat: GeneralDate, LongDate, ShortDate, LongTime, ShortTime);
pub static DATE_INTERVAL: Class =
    enumeration!(DateInterval: Year, Quarter, Month, DayOfYear, Day, WeekOfYear, Weekday, Hour, Minute, Second);
pub static FIRST_DAY: Class =
    enumeration!(FirstDayOfWeek: System, Sunday, Monday, Tuesday, Wednesday, Thursday, Friday, Saturday);
pub static FIRST_WEEK: Class = enumeration!(FirstWeekOfYear: System, Jan1, FirstFourDays, FirstFullWeek);
pub static RESULT: Class = enumeration!(MsgBoxResult: Ok = 1, Cancel, Abort, Retry, Ignore, Yes, No);
pub static STYLE: Class = enumeration!(flags MsgBoxStyle: OkOnly, OkCancel, AbortRetryIgnore, YesNoCancel, YesNo, RetryCancel,
    Critical = 16, Question = 32, Exclamation = 48, Information = 64, DefaultButton2 = 256, DefaultButton3 = 512, SystemModal = 4096);
pub static TRI_STATE: Class = enumeration!(TriState: UseDefault = -2, True, False);

/// A class of texts, and of the values of enumerations by their numbers.
macro_rules! constants {
    ($($name:ident = $value:expr),*; $($class:ident: $($constant:ident = $number:literal)+;)*) => {
        &[
            $(static_get(stringify!($name), |_| Ok($value.into())),)*
            $($(static_get(stringify!($constant), |_| Ok($class.constant($number))),)+)*
        ]
    };
}

pub static CONSTANTS: Class = Class {
    name: "Constants",
    also: &[],
    base: None,
    members: constants! {
        vbCrLf = "\r\n", vbNewLine = "\r\n", vbCr = "\r", vbLf = "\n", vbTab = "\t", vbBack = "\u{8}", vbFormFeed = "\u{c}",
        vbVerticalTab = "\u{b}", vbNullChar = "\0", vbNullString = Value::Null, vbObjectError = -2_147_221_504;
        COMPARE_METHOD: vbBinaryCompare = 0 vbTextCompare = 1;
        CONVERSION: vbUpperCase = 1 vbLowerCase = 2 vbProperCase = 3;
        DATE_FORMAT: vbGeneralDate = 0 vbLongDate = 1 vbShortDate = 2 vbLongTime = 3 vbShortTime = 4;
        FIRST_DAY: vbUseSystemDayOfWeek = 0 vbSunday = 1 vbMonday = 2 vbTuesday = 3 vbWednesday = 4 vbThursday = 5 vbFriday = 6
            vbSaturday = 7;
        FIRST_WEEK: vbUseSystem = 0 vbFirstJan1 = 1 vbFirstFourDays = 2 vbFirstFullWeek = 3;
        RESULT: vbOK = 1 vbCancel = 2 vbAbort = 3 vbRetry = 4 vbIgnore = 5 vbYes = 6 vbNo = 7;
        STYLE: vbOKOnly = 0 vbOKCancel = 1 vbAbortRetryIgnore = 2 vbYesNoCancel = 3 vbYesNo = 4 vbRetryCancel = 5 vbCritical = 16
            vbQuestion = 32 vbExclamation = 48 vbInformation = 64;
        TRI_STATE: vbUseDefault = -2 vbTrue = -1 vbFalse = 0;
    },
};

pub static CONTROL_CHARS: Class = Class {
    name: "ControlChars",
    also: &[],
    base: None,
    members: constants! {
        CrLf = "\r\n", NewLine = "\r\n", Cr = Value::Char('\r'), Lf = Value::Char('\n'), Tab = Value::Char('\t'),
        Quote = Value::Char('"'), NullChar = Value::Char('\0'), Back = Value::Char('\u{8}'), FormFeed = Value::Char('\u{c}'),
        VerticalTab = Value::Char('\u{b}');
    },
};
