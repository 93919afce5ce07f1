//! What the parser accepts, and how it refuses. What the code then does is tested with the interpreter.

use crate::diagnostic::Code;
use crate::script::Outcome;
use crate::script::parse::parse_marked;
use crate::script::tree::{Language, Unit};

fn parse(source: &str) -> Outcome<Unit> {
    parse_marked(Language::VisualBasic, source)
}

#[test]
fn valid_code_is_accepted() {
    for source in [
        "if a ' note`Tx`else`=\n b\n`end if`Ty`+Sub F()`Tz`+End Sub`T\n",
        "Select Case a`T\n`Case 1`Tx`End Select",
        "!\u{feff}Option Strict Off\r\n#Region \"Imports\"\r\nImports A.B, C = D(Of E)\r\n#End Region\r\n<Assembly: F(\"g\")>\r\n",
        "!Namespace A.B\n<C(D:=1), E> _\nPartial Public Class F(Of T As {Class, New})\nInherits G.H\nEnd Class\nEnd Namespace",
        "!Interface A\nProperty B As C\nFunction D(Of Out E)() As F\nEvent G(h As I)\nEnd Interface\nDelegate Sub J(\nk,\nl\n)",
        "!Module A\n<Extension()>\nPublic Sub B(<C> Optional ByRef d() As E = Nothing) Handles F.G\nEnd Sub\nEnd Module",
        "!Class A\nPublic Shared ReadOnly Property [Default]() As B Implements C.D\nPrivate Get\nEnd Get\nEnd Property\nEnd Class",
        "!Class A\nCustom Event B As C\nAddHandler(d)\nEnd AddHandler\nEnd Event\nPrivate custom As E\nEnd Class",
        "On Error GoTo again\nagain:\nStatic a As B = 1 : AddHandler c.D, AddressOf E : If f Then GoTo again Else End",
        "Dim a = b.<c-d>.@e, f(,) As G, h As (i As J, K) = (1, l:=2), m = “n”, o = p&\"q\"",
    ] {
        parse(source).unwrap_or_else(|stop| panic!("{source}: {stop:?}"));
    }
}

#[test]
fn a_syntax_error_says_what_is_wrong_and_where() {
    for (source, place, message) in [
        ("Dim a = 1;", ";", "expected the end of the statement, but found `;`, which VB does not use"),
        ("F(a, b\nG()", "", "expected `)`, but found the end of the line"),
        ("For Each a In b`Tx", "For", "this `For` has no `Next`"),
        ("If a Then`Tx`Next", "Next", "expected `End If` to close the `If`, but found `Next`"),
        ("Tx`End If", "End", "expected a statement, but found `End If`"),
        ("Select Case a`Tx`End Select", "x", "expected `End Select` to close the `Select Case`, but found the template's text"),
        ("=a +`Tx", "x", "expected a value, but found the template's text"),
        ("=a[0 + 1]", "[0", "in VB, `[ ]` holds only a name; an index is written in `( )`"),
        ("Dim next = 1", "next", "expected a name, but found `next`"),
        ("a = \"b\nc = 1", "\"b", "this string has no closing `\"`"),
        ("=99999999999999999999", "99999999999999999999", "this number does not fit its type"),
        ("=#2/30/2020#", "#2/30/2020#", "a date is written as `#12/31/2024#` or `#2024-12-31 13:45#`"),
        ("While a\nExit For\nEnd While", "Exit", "`Exit` must name a block that it is in, as `Exit For` does"),
        ("Function F()\nEnd Function", "Function", "a template declares its functions and classes in `<#+ #>`, with a `+`"),
        ("#If A Then`Tx", "If A Then", "this `#If` has no `#End If`"),
    ] {
        let stop = parse(source).unwrap_err().0;
        assert_eq!((stop.code, &source[stop.span.unwrap().range()], &*stop.message), (Code::Syntax, place, message), "{source}");
    }
}

#[test]
fn deep_nesting_is_refused_and_what_is_allowed_fits_the_stack() {
    for (start, opener, middle, closer) in [
        ("=", "(", "1", ")"),
        ("=", "Not ", "1", ""),
        ("=a", ".b()", "", ""),
        ("=a", "?.b", "", ""),
        ("=", "$\"{", "1", "}\""),
        ("=", "Function() ", "1", ""),
        ("=From a In b ", "Where c ", "", ""),
        ("=From a In b Order By c", ", d", "", ""),
        ("", "If a Then ", "b", ""),
        ("", "Do\nDim a\n", "", "Loop\n"),
        ("Dim a As ", "B(Of ", "C", ")"),
        ("!", "Class A\n", "", "End Class\n"),
        ("#Const A = ", "Not ", "B", ""),
    ] {
        let nested = |depth| parse(&[start, &opener.repeat(depth), middle, &closer.repeat(depth)].concat());
        nested(200).unwrap_or_else(|stop| panic!("{opener}: {stop:?}"));
        assert_eq!(nested(20_000).unwrap_err().0.code, Code::Limit, "{opener}");
    }
}

#[test]
fn code_that_is_read_twice_cannot_double_the_work_at_each_level() {
    let source = ["Dim a, b As New C(Sub()\n".repeat(40), "End Sub)\n".repeat(40)].concat();
    assert_eq!(parse(&source).unwrap_err().0.code, Code::Limit);
}
