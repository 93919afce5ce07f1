//! VB's own behaviour. Each expected text is what the code prints when it is compiled by .NET's VB compiler, in en-US.

use super::{VisualBasic, assert_statements};

const MEMBERS: &str = include_str!("visual_basic_members.vb");

/// `= value` is short for `Write(value)`.
#[track_caller]
fn assert_prints(cases: &[(&str, &str)]) {
    let code = |case: &str| case.strip_prefix("= ").map_or(case.into(), |value| format!("Write({value})"));
    let sources: Vec<String> = cases.iter().map(|case| format!("{}\n#><#+{MEMBERS}", code(case.0))).collect();
    assert_statements(VisualBasic, &sources.iter().zip(cases).map(|(source, case)| (&**source, case.1)).collect::<Vec<_>>());
}

#[test]
fn operators_and_conversions_are_those_of_option_strict_off() {
    assert_prints(&[
        (r#"= 7 \ 2 & " " & 7 / 2 & " " & -7 \ 2 & " " & 7.5 \ 2 & " " & -7 Mod 3 & " " & 5.5 Mod 2"#, "3 3.5 -3 4 -1 1.5"),
        (r#"= -2 ^ 2 & " " & 2 ^ -1 & " " & 2 ^ 3 ^ 2 & " " & 1 + 2 & 3 * 2"#, "-4 0.5 64 36"),
        (r#"= CInt(0.5) & CInt(1.5) & CInt(2.5) & CInt(-2.5) & CInt("3.5") & CLng(4.5D) & CInt(True)"#, "022-244-1"),
        (r#"= "1" + "2" & " " & "1" + 2 & " " & "6" / "4" & " " & "3" * True"#, "12 3 1.5 -3"),
        (r#"= 1 & 2 & True & Nothing & 1.5 & "a"c & Size.Large"#, "12True1.5a8"),
        (
            r#"= (Nothing = "") & ("" Is Nothing) & (Nothing = 0) & ("a" = "A") & ("a" < "B") & ("10" > 9) & ("10" > "9")"#,
            "TrueFalseTrueFalseFalseTrueFalse",
        ),
        ("= (Not 1 = 2) & (Not 5) & (6 And 3) & (6 Or 3) & (True Xor True) & (True And 2) & (1 << 4)", "True-627False216"),
        (
            r#"= (False AndAlso 1 \ Unset() = 0 OrElse True) & ("a" IsNot Nothing) & (TypeOf CObj("a") Is String) & (TypeOf CObj(1) IsNot Integer)"#,
            "TrueTrueTrueFalse",
        ),
        (
            r#"= ("Pump7" Like "P*#") & ("pump" Like "P*") & ("b" Like "[a-c]") & ("b" Like "[!a-c]") & ("a*" Like "?[*]") & ("" Like "*")"#,
            "TrueFalseTrueFalseTrueTrue",
        ),
        (
            r#"= CBool("true") & CBool("0") & CBool(2) & CDbl(" 1,234.5 ") & " " & CInt("&HFF") & " " & CDec("1.50") & CChar("xy") & CDbl("$5") & CInt("(3)")"#,
            "TrueFalseTrue1234.5 255 1.50x5-3",
        ),
        (
            r#"= CStr(#1/2/2020#) & "|" & #2020-01-02 3:04 PM# & "|" & #13:05:09# & "|" & CDate("2021-03-04").Month"#,
            "1/2/2020|1/2/2020 3:04:00 PM|1:05:09 PM|3",
        ),
        (
            r#"= &HFF & " " & &HFFFFFFFF & " " & &O17 & " " & 1_000L & " " & 1.5E2 & " " & .5F & " " & 2.50D & " " & 3000000000"#,
            "255 -1 15 1000 150 0.5 2.50 3000000000",
        ),
        (
            r#"= If(Nothing, "b") & If(1 > 2, "y", "n") & If("0", "y", "n") & TryCast(CObj(1), String) & DirectCast(CObj(2), Integer) & CType("3", Short)"#,
            "bnn23",
        ),
        (r#"= $"{1 + 1,3}|{"a",-2}|{2.5:F2}|{{""}}|{If(True, $"{Seven}", "")}""#, r#"  2|a |2.50|{"}|7"#),
        (
            r#"= (#1/2/2020# > "1/1/2020") & (True = -1) & ("True" = True) & ("a"c = "a") & (Size.Small + 1) & (Size.Small Or Size.Large)"#,
            "TrueTrueTrueTrue29",
        ),
        (
            r#"Dim n As Integer = "12" : Dim s As String = 3.5 : Dim b As Boolean = 1 : Dim r As Integer = 7 / 2 : Write(n + r & s & b)"#,
            "163.5True",
        ),
        (r#"Dim n As Integer = 7 : n /= 2 : n \= 1 : n ^= 2 : Dim s = "a" : s &= 1 : s += "b" : Write(n & s)"#, "16a1b"),
        (
            r#"Dim n As Integer = Nothing, d As Date = Nothing, s As String, o : Write(n & d.Year & (s = "") & (s Is Nothing) & IsNothing(o) & Len(s) & (d = Nothing))"#,
            "01TrueTrueTrue0True",
        ),
        (r#"Dim o = 1 : o = "5" : Write(o + "1") : Dim p : p = 1 : p = "5" : Write(p + "1")"#, "651"),
        ("Dim n As Integer? : Write(n.HasValue & If(n, 4)) : n = 2 : Write(n.Value + n)", "False44"),
        (r#"Try : Dim s = "x" : Write(CInt(s)) : Catch e As InvalidCastException : Write("cast") : End Try"#, "cast"),
        (r#"Try : Dim n = Integer.MaxValue : n += 1 : Catch e As OverflowException : Write("overflow") : End Try"#, "overflow"),
        (
            r#"Try : Write(1 / Unset() > 9) : Write(1 \ Unset()) : Catch e As DivideByZeroException : Write("zero") : End Try"#,
            "Truezero",
        ),
        (r#"Dim o As Object = DBNull.Value : Write("a" & o & IsDBNull(o) & (o Is DBNull.Value))"#, "aTrueTrue"),
        (
            r#"= "abcdef".Substring(Len("abcd") / 2, "2") & "7".PadLeft(3, "0") & "a,b".Split(",")(1) & Math.Round(2.5) & "a1".Replace(1, 2)"#,
            "cd007b2a2",
        ),
        (
            r#"Dim n = CInt("7"), m = -1, s As String = "1" : n /= 2 : m = 2.5 : s += 1 : Write(n & m & s & CInt("3-") & CDec("-$1,200.50"))"#,
            "422-3-1200.50",
        ),
        (
            r#"= New Date("2020", 1, 5 / 2).AddDays("1").Day & "a5".IndexOf(5) & "a5".Contains(5) & {1, 2, 3}.Take(3 / 2).Count & Letters()(1 / 1) & Math.Sqrt("4")"#,
            "31True2b2",
        ),
        (
            r#"Dim l As New List(Of String) From {"a", "b"}, d As New Dictionary(Of String, Integer) : d(1) = "2" : d.Add(2, 3.5) : Write(l("1") & d("1") + d("2") & l.Contains(1) & d.ContainsKey(1))"#,
            "b6FalseTrue",
        ),
        (
            r#"Dim s As String, t As String : Write((s = t) & (s + t = "") & (s < "a") & (s Like "*") & Trim(s).Length & ("a" + s))"#,
            "TrueTrueTrueTrue0a",
        ),
        (
            r###"= ("abcabd" Like "*ab[d-f]") & ("a-" Like "a[x-]") & ("a" Like "a[]") & ("ab" Like "a*b*c") & (12 Like "##") & ("!" Like "[!]")"###,
            "TrueTrueTrueFalseTrueTrue",
        ),
    ]);
}

#[test]
fn names_ignore_case_and_brackets_call_or_index() {
    assert_prints(&[
        (r#"Dim Text = " Ab " : Write(text.trim.TOUPPER & TEXT.length & text(1) & text.Chars(2) & text.Length())"#, "AB4Ab4"),
        (
            r#"Dim d As New Dictionary(Of String, Integer) From {{"a", 1}} : d("b") = 2 : d("a") += 5 : d!c = 3 : Write(d("a") & d.Item("b") & d!c & d.Count & d.Keys(1))"#,
            "6233b",
        ),
        (
            "Dim l As New List(Of Integer)({3, 1}) : l.Sort : l(0) = 9 : Write(l(0) & l.Count & l.Count() & l.First & l.Where(Function(n) n > 5).Count & l.ToArray()(1))",
            "922913",
        ),
        (
            r#"= Seven & Seven() & Letters(1) & Letters()(0) & Letters.Length & Odds.Sum & Odds(1) & string.join("-", Odds)"#,
            "77ba2431-3",
        ),
        (
            r#"= Factorial(5) & " " & Unset & " " & Greeting & Greeting(, "?") & Greeting(mark:=".") & Total() & Total(1, "2") & Total({3, 4})"#,
            "120 0 hi you!hi you?hi you.037",
        ),
        (
            "Dim n = 1, a = {1} : Bump(n) : Call Bump(n) : Bump((n)) : Bump(a(0)) : Bump(5) : Dim s As New Square : Bump(s.Side) : Write(n & a(0) & s.Side)",
            "323",
        ),
        (r#"Dim n As Integer : If Integer.TryParse("12", n) Then Write(n)"#, "12"),
        (
            r#"Dim f = Function(x) x * 2, g As Func(Of Integer) = AddressOf Seven : Write(f(2) & g() & g.Invoke & {"a", "bc"}.Where(AddressOf IsLong).Single)"#,
            "477bc",
        ),
        (
            "Dim n = 0, add = Sub(x) n += x
            add(2) : Letters.ToList.ForEach(Sub(s) Write(s)) : Write(n)",
            "ab2",
        ),
        (
            r#"Dim f = Function(x As Integer) As String
            If x > 1 Then Return x
            Return "low"
            End Function
            Write(f(2).Length & f(0))"#,
            "1low",
        ),
        (
            r#"Dim s As New Square With {.Side = 3, .Name = " box "} : s.Tags.Add("t") : Write(s.ToString & s(2) & s.Tags.Count & (Shape.Made > 0))"#,
            "box:9c21True",
        ),
        ("Dim p As Point : p.X = 1 : Dim q = p : q.X = 2 : Write(p.X & q.X & q.Y)", "120"),
        (
            r#"Dim name = "n", a = New With {Key .Id = 1, name, name.Length} : a.name = "m" : Write(a.ID & a.Name & a.length)"#,
            "1m1",
        ),
        (r#"Dim s As String = Nothing : Write(s?.Trim.Length Is Nothing) : s = "ab" : Write(s?.ToUpper & s?(0))"#, "TrueABa"),
        (
            r#"Dim [next] = 1, from = 2, s$ = 3, n% = "4" : Write([next] & from & s.Length & n + 1 & NameOf(from) & Left$("ab", 1))"#,
            "1215froma",
        ),
        (
            "= Size.Medium.ToString & CType(8, Size).ToString & CInt(Size.Medium) & GetType(Integer).Name & Global.System.Math.Abs(-1) & Date.MinValue.Year",
            "MediumLarge2Int3211",
        ),
        ("Dim a, b As New List(Of String) : a.Add(1) : Write(a.Count & b.Count & a(0).Length)", "101"),
        (
            r#"Dim year = 1, left = "l" : Write(year & left & Microsoft.VisualBasic.Left("ab", 1) & Strings.Right("ab", 1) & DateAndTime.Year(#1/1/2020#))"#,
            "1lab2020",
        ),
    ]);
}

#[test]
fn statements_run_as_in_vb() {
    assert_prints(&[
        (r#"If 1 > 2 Then Write("a") : Write("b") Else Write("c") : Write("d")"#, "cd"),
        (r#"If True Then If False Then Write("a") Else Write("b")"#, "b"),
        (
            r#"If 0 Then
            Write("a")
            ElseIf "false"
            Write("b")
            Else If 2 Then
            Write("c")
            Else
            Write("d")
            End If"#,
            "c",
        ),
        (
            r#"For Each n In {1, 3, 5, 9, 20}
            Select Case n
            Case 1, 2 : Write("a")
            Case 3 To 5 : If n = 5 Then Exit Select
            Write("b")
            Case Is > 10 : Write("c")
            Case Else : Write("d")
            End Select
            Next"#,
            "abdc",
        ),
        (r#"Select Case True : Case "a" = "b" : Write(1) : Case "2" = 2 : Write(2) : End Select"#, "2"),
        (
            r#"Dim last = 3 : For i = 1 To last : last = 9 : Write(i) : Next i : For x As Double = 1 To 0 Step -0.5 : Write(" " & x) : Next"#,
            "123 1 0.5 0",
        ),
        (
            "Dim i As Integer : For i = 1 To 3 : Next : Write(i) : For i = 1 To 5 / 2 : Write(i) : Next : Dim s : For Each s In Letters : Next : Write(s)",
            "412b",
        ),
        (
            "For i = 1 To 2
            For j = 1 To 2
            Write(i & j)
            Next j, i",
            "11122122",
        ),
        (
            "For i = 1 To 9
            Do
            Select Case i
            Case 2 : Continue For
            Case 4 : Exit For
            End Select
            Exit Do
            Loop
            Write(i)
            Next",
            "13",
        ),
        (
            "Dim n = 0 : Do Until n = 2 : n += 1 : Loop : Do : n += 5 : Loop While n < 0 : Do : n += 1 : Loop Until n : While n < 10 : n += 1 : End While : Write(n)",
            "10",
        ),
        (
            "For i = 1 To 3 : Dim kept As Integer : Dim fresh As Integer = 0 : kept += i : fresh += i : Write(kept & fresh) : Next",
            "113263",
        ),
        (
            r#"Dim a(2) As Integer, b() As String = {1, "x"}, c = New Double(1) {}, d(-1) As Byte, e = New Integer() {4} : Write(a.Length & a(2) & b(0).Length & c.Length & d.Length & e(0))"#,
            "301204",
        ),
        (
            r#"Dim a() As Integer : ReDim a(1) : a(1) = "5" : ReDim Preserve a(UBound(a) + 1) : Write(a(1) + a(2)) : ReDim a(0 To 1) : Write(a(1)) : Erase a : Write(a Is Nothing)"#,
            "50True",
        ),
        ("Dim rows()() As Integer = {New Integer() {1}, New Integer() {2, 3}} : Write(rows(1)(1))", "3"),
        ("Dim grid(1, 2) As Integer : grid(1, 2) = 5 : Write(grid(1, 2) & grid(0, 0) & UBound(grid, 2) & grid.Length)", "5026"),
        ("Dim grid(,) As Integer : ReDim grid(1, 1) : ReDim grid(2, 1) : Write(grid(2, 1) & UBound(grid))", "02"),
        (
            r#"Try
            Throw New ArgumentException("no")
            Catch e As Exception When e.Message = "yes"
            Write(1)
            Catch e As ArgumentException
            Write(e.Message)
            Exit Try
            Write(2)
            Finally
            Write(3)
            End Try"#,
            "no3",
        ),
        (
            r#"With New System.Text.StringBuilder
            .Append("a").Append(1)
            With .ToString
            Write(.Length)
            End With
            .Length = 1
            Write(.ToString)
            End With"#,
            "2a",
        ),
        (
            r#"Using r As New System.IO.StringReader("a"), q = New System.IO.StringReader("b") : Write(r.ReadLine & q.ReadLine) : End Using"#,
            "ab",
        ),
        (
            r#"Dim s = "a" & _
            "b" & ' why
            "c".
            ToUpper(
            ) : REM it's done
            Write(String.Concat(s,
            "d"
            ))"#,
            "abCd",
        ),
        (
            r#"#Const Level = 2
            #If Level = 1 Then
            it's "not code
            #ElseIf Not Missing Then
            Write("kept")
            #Else
            Write("no")
            #End If"#,
            "kept",
        ),
    ]);
}

#[test]
fn queries_become_the_methods_of_linq() {
    assert_prints(&[
        (
            r#"Dim q = From n In {3, 1, 2, 3}
            Where n > 1
            Order By n Descending
            Select n * 2 Distinct
            Write(String.Join(",", q))"#,
            "6,4",
        ),
        (
            r#"= String.Join(",", From a In {1, 2}, b In Letters Let c = b & a Skip 1 Take 2 Select a, Up = c.ToUpper Select Up & a)"#,
            "B11,A22",
        ),
        (
            r#"= String.Join(",", From s In {"a", "bb", "c"} Group s By s.Length Into Group, Count(), Top = Max(Len(s)) Select Length & Group.First & Count & Top)"#,
            "1a21,2bb12",
        ),
        (
            r#"= String.Join(",", From n In {1, 2} Join s In {"a", "bb"} On s.Length Equals n And n Equals Len(s) Select n & s)"#,
            "1a,2bb",
        ),
        (
            r#"= String.Join(",", From n In {1, 3} Group Join s In Letters On n Equals s.Length Into Found = Group Select n & Found.Count)"#,
            "12,30",
        ),
        (
            "= (Aggregate n In {1, 2, 3} Where n > 1 Into Sum(n * 2)) & (From n In {1, 2, 3, 1} Skip While n < 2 Take While n > 1).Count",
            "102",
        ),
        (
            r#"Dim q = From n In {1} Select n
            Select Case q.Count
            Case 1 : Write("one")
            End Select"#,
            "one",
        ),
    ]);
}

#[test]
fn its_functions_of_text_count_from_one() {
    assert_prints(&[
        (
            r#"= Left("abc", 2) & Left("abc", 9) & Right("abc", 1) & Mid("abcde", 2, 2) & Mid("abc", 2) & Mid("abc", 9) & Left(Nothing, 1) & Right(2024, 2) & Len("été")"#,
            "ababccbcbc243",
        ),
        (
            r#"= InStr("abcb", "b") & InStr(3, "abcb", "b") & InStr("abc", "x") & InStr("abc", "") & InStr("", "") & InStr("abc", "B", CompareMethod.Text) & InStr(1, "abc", "C", 1) & InStrRev("abcb", "b") & InStrRev("abcb", "b", 3)"#,
            "240102342",
        ),
        (
            r#"= "[" & Trim(" a ") & LTrim(" b ") & RTrim(" c ") & Len(Trim(vbTab)) & UCase("é") & LCase("X") & StrReverse("ab") & Space(2) & StrDup(2, "xy") & LSet("abc", 2) & RSet("a", 2) & "]""#,
            "[ab  c1Éxba  xxab a]",
        ),
        (
            r#"= Replace("aXax", "x", "-") & Replace("aXax", "x", "-", , , vbTextCompare) & Replace("aaaa", "a", "b", 2, 2) & IsNothing(Replace("", "a", "b")) & Replace("a", "", "b")"#,
            "aXa-a-a-bbaTruea",
        ),
        (
            r#"= Join(Split("a b"), "|") & Join(Split("a,,b,c", ",", 3), "|") & UBound(Split("")) & Join({"x", "y"}) & Join(Filter({"ab", "c"}, "a")) & Split("1x2", "X", -1, 1)(1)"#,
            "a|ba||b,c0x yab2",
        ),
        (
            r#"= Asc("A") & Chr(66) & AscW("€") & ChrW(233) & StrComp("a", "B") & StrComp("a", "B", vbTextCompare) & GetChar("abc", 2) & Len(vbCrLf) & ControlChars.Quote"#,
            r#"65B8364é1-1b2""#,
        ),
        (r#"Try : Write(Mid("a", 0)) : Catch e As ArgumentException : Write("start") : End Try"#, "start"),
    ]);
}

#[test]
fn its_functions_of_numbers_and_values_match_dotnet() {
    assert_prints(&[
        (
            r#"= Int(-1.5) & Fix(-1.5) & Int(2.7D) & Int("3.9") & " " & Val(" 1 2.5e1x") & " " & Val("x") & Val("-.5.5") & Val("&HFFFF") & Str(5) & Str(-0.5) & Hex(255) & Hex(-1) & Oct(8)"#,
            "-2-123 125 0-0.5-1 5-.5FFFFFFFFFF10",
        ),
        (
            r##"= Format(1234.5, "#,##0.00") & "|" & Format(7, "000") & "|" & Format(0.256, "Percent") & "|" & Format(1234.5, "Standard") & "|" & Format(3, "Yes/No") & "|" & Format(5) & Format("12", "000")"##,
            "1,234.50|007|25.60%|1,234.50|Yes|5000",
        ),
        (
            r#"= FormatNumber(1234.567) & "|" & FormatNumber(-0.5, 1, vbFalse, vbTrue) & "|" & FormatNumber("1234.5", 0, , , False) & "|" & FormatCurrency(1234.5) & "|" & FormatPercent(0.256, 1)"#,
            "1,234.57|(.5)|1235|$1,234.50|25.6%",
        ),
        (
            r#"= IsNumeric("1.5") & IsNumeric("1,000") & IsNumeric("") & IsNumeric("1x") & IsNumeric(Nothing) & IsNumeric(True) & IsDate("2020-02-30") & IsDate("1/2/2020") & IsArray({1})"#,
            "TrueTrueFalseFalseFalseTrueFalseTrueTrue",
        ),
        (
            r#"= IIf(1, "a", "b") & Choose(2, "a", "b") & Choose(3, "a") & Microsoft.VisualBasic.Switch(False, 1, True, 2) & TypeName(1) & TypeName(1 / 1) & TypeName(Nothing) & TypeName(#1/1/2020#) & LBound({1})"#,
            "ab2IntegerDoubleNothingDate0",
        ),
    ]);
}

#[test]
fn its_functions_of_dates_match_dotnet() {
    assert_prints(&[
        (
            r#"= DateAdd("m", 1, #1/31/2020#) & "|" & DateAdd(DateInterval.Day, -1.9, #1/1/2020#) & "|" & DateAdd("ww", 1, "1/1/2020") & "|" & DateAdd("n", 90, #1/1/2020#).Hour & "|" & DateAdd("q", 1, #1/1/2020#)"#,
            "2/29/2020|12/31/2019|1/8/2020|1|4/1/2020",
        ),
        (
            r#"= DateAdd("h", 1.5, #1/1/2020#).Minute & " " & DateAdd("n", 1.5, #1/1/2020#).Second & " " & DateAdd("s", 1.5, #1/1/2020#).Millisecond"#,
            "0 0 0",
        ),
        (
            r#"For Each unit In {"yyyy", "q", "m", "d", "w", "ww", "h", "n", "s"} : Write(DateDiff(unit, #12/28/2019 11:00 PM#, #1/6/2020 1:00 AM#) & " ") : Next"#,
            "1 1 1 8 1 1 194 11640 698400 ",
        ),
        (
            r#"For Each unit In {"yyyy", "q", "m", "y", "d", "w", "ww", "h", "n", "s"} : Write(DatePart(unit, #8/9/2021 1:02:03 PM#) & " ") : Next"#,
            "2021 3 8 221 9 2 33 13 2 3 ",
        ),
        (
            r#"= DatePart("ww", #1/1/2021#, vbMonday, vbFirstFourDays) & " " & DatePart("ww", #12/31/2020#) & " " & DatePart("ww", #1/3/2021#, vbSunday, vbFirstFullWeek) & " " & Weekday(#1/3/2021#, vbMonday)"#,
            "53 53 1 7",
        ),
        (
            r#"= DateSerial(2020, 14, 0) & "|" & DateSerial(99, 1, 1) & "|" & TimeSerial(1, 61, 0).Hour & Year(#3/4/2020#) & Month("3/4/2020") & Day(#3/4/2020#) & MonthName(2, True) & WeekdayName(2) & DateValue("1/2/2020 3:00")"#,
            "1/31/2021|1/1/1999|2202034FebMonday1/2/2020",
        ),
        (
            r#"= Format(#1/2/2020 3:04 PM#, "yyyyMMdd_HHmm") & "|" & Format(#1/2/2020#, "Long Date") & "|" & FormatDateTime(#1/2/2020 3:04 PM#, vbShortTime) & "|" & FormatDateTime(#1/2/2020#)"#,
            "20200102_1504|Thursday, January 2, 2020|15:04|1/2/2020",
        ),
        ("= (Now >= Today) & (Now().Year = Year(Now)) & Today.Hour", "TrueTrue0"),
    ]);
}

#[test]
fn without_option_explicit_a_name_that_is_assigned_needs_no_dim() {
    assert_statements(
        VisualBasic,
        &[
            ("For Each n In {1, 1, 2}\nIf n <> last Then Write(n)\nLast = n\nNext\nWrite(LAST)", "122"),
            ("total = 1 : Write(totl)", "!UnknownName: nothing is named `totl` here; did you mean `total`?"),
        ],
    );
}

#[test]
fn what_is_not_implemented_is_an_error_only_when_it_is_reached() {
    assert_statements(
        VisualBasic,
        &[
            ("If False Then GoTo done\ndone:\nWrite(1)", "1"),
            ("On Error Resume Next", "!Unsupported: bimlc does not implement `On Error`"),
            (r#"MsgBox("Go on?", vbYesNo)"#, "!Unsupported: bimlc does not implement a `MsgBox` that asks a question"),
        ],
    );
}
