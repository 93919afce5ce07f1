//! The core of the .NET library. Up to the tests of .NET Framework, each expected text is what .NET 10 gives in en-US, but for the
//! plain space before `PM` and the exponent of 1e15, which are .NET Framework's.

use super::{CSharp, assert_expressions, assert_statements, printed};

#[test]
fn strings_are_cut_and_searched_in_utf16_units() {
    assert_expressions(
        CSharp,
        &[
            (r#""a😀b".Length"#, "4"),
            (r#""a😀b".Substring(3)"#, "b"),
            (r#""é😀b".IndexOf('b')"#, "3"),
            (r#""abc".Substring(4)"#, "!ArgumentOutOfRangeException"),
            (r#""abc".Substring(1, 3)"#, "!ArgumentOutOfRangeException"),
            (r#""abc"[3]"#, "!IndexOutOfRangeException"),
            (r#""abcdef".Remove(1, 2) + "abc".Remove(1) + "abc".Insert(3, "!")"#, "adefaabc!"),
            (r#""abcabc".IndexOf("b", 2) + " " + "abcabc".IndexOf('c', 0, 2) + " " + "abc".IndexOf("")"#, "4 -1 0"),
            (
                r#""abcabc".LastIndexOf("bc") + " " + "abcabc".LastIndexOf("bc", 4) + " " + "abcabc".LastIndexOf('a', 5, 2)"#,
                "4 1 -1",
            ),
            (
                r#""aBc".IndexOf("b", StringComparison.OrdinalIgnoreCase) + " " + "a,b;c".LastIndexOfAny(new[] { ',', ';' })"#,
                "1 3",
            ),
            (r#""Abc".StartsWith("a") + " " + "Abc".EndsWith("C", StringComparison.InvariantCultureIgnoreCase)"#, "False True"),
            (r#""aaa".Replace("aa", "b") + "a.b".Replace('.', '_') + "ab".Replace("a", null)"#, "baa_bb"),
            (r#""a".Replace("", "b")"#, "!ArgumentException"),
            (r#""--a-".Trim('-') + "|" + " a ".TrimEnd() + "|" + "xya".TrimStart(new[] { 'y', 'x' })"#, "a| a|a"),
            (r#""7".PadLeft(3, '0') + "a".PadRight(3) + new string('=', 2)"#, "007a  =="),
            (r#""straße".ToUpper() + "ÉA".ToLowerInvariant()"#, "STRAßEéa"),
            (r#"string.Join("|", "a,,b,".Split(','))"#, "a||b|"),
            (r#"string.Join("|", " a  b".Split())"#, "|a||b"),
            (r#"string.Join("|", "a,,b,,c".Split(new[] { ',' }, 2, StringSplitOptions.RemoveEmptyEntries))"#, "a|b,,c"),
            (r#"string.Join("|", "a,b,c".Split(new[] { ',' }, 2))"#, "a|b,c"),
            (r#"string.Join("|", "a\r\nb\nc".Split(new[] { "\r\n", "\n" }, StringSplitOptions.None))"#, "a|b|c"),
            (r#""".Split(',').Length + " " + "".Split(new[] { ',' }, StringSplitOptions.RemoveEmptyEntries).Length"#, "1 0"),
            (
                r#"string.Join(", ", 1, "a", 2.5) + string.Concat("a", null, 1) + string.Join("", new[] { "a", "b", "c" }, 1, 2)"#,
                "1, a, 2.5a1bc",
            ),
            (
                r#"string.IsNullOrWhiteSpace(" \t") + " " + string.Equals("a", "A", StringComparison.OrdinalIgnoreCase) + " " + "a".Equals(null)"#,
                "True True False",
            ),
            (
                r#"string.Compare("a", "B") + " " + string.Compare("a", "A") + " " + string.Compare("a", "A", true) + " " + string.Compare(null, "")"#,
                "-1 -1 0 -1",
            ),
            (
                r#"string.Compare("é", "f") + " " + string.Compare("_z", "1") + " " + "a10".CompareTo("a9") + " " + string.Compare("e", "é")"#,
                "-1 -1 -1 -1",
            ),
            (r#"string.CompareOrdinal("a", "B") + " " + string.Compare("xab", 1, "abc", 0, 2)"#, "31 0"),
            (
                r#"CultureInfo.InvariantCulture.TextInfo.ToTitleCase("order_date of o'neil's USA hOUSE 1st")"#,
                "Order_Date Of O'neil's USA House 1St",
            ),
            (
                r#"char.IsLetterOrDigit('é') + " " + char.IsPunctuation('_') + " " + char.IsSymbol('+') + " " + char.IsDigit("a1", 1) + char.ToUpper('a')"#,
                "True True True TrueA",
            ),
            (
                r#"new StringBuilder("ab").Append(1.5).Append('x', 2).AppendFormat("{0:00}", 1).Insert(0, "<").Remove(1, 1).Replace("x", "yy")"#,
                "<b1.5yyyy01",
            ),
            (r#"new StringBuilder("ab,c") { Length = 2 }.Append("é").Length"#, "3"),
        ],
    );
}

#[test]
fn numbers_are_formatted_as_dotnet_does() {
    assert_expressions(
        CSharp,
        &[
            (r#"string.Format("{{{0}}} {1,4}|{1,-4}|{2}", "a", 7, null)"#, "{a}    7|7   |"),
            (r#"string.Format("{1}", 1)"#, "!FormatException"),
            (r#"string.Format("{ 0}", 1)"#, "!FormatException"),
            (r#"string.Format("a}", 1)"#, "!FormatException"),
            (r#"string.Format(CultureInfo.InvariantCulture, "{0:N1} {1:x}", 1234.56, "text")"#, "1,234.6 text"),
            (
                r#"1234.5678.ToString("F2") + " " + 1234.5678.ToString("N0") + " " + 999.999.ToString("N2") + " " + 0.6.ToString("F0")"#,
                "1234.57 1,235 1,000.00 1",
            ),
            (
                r#"(-42).ToString("D5") + " " + 255.ToString("X4") + " " + (-1).ToString("x") + " " + 1234567.ToString("N2")"#,
                "-00042 00FF ffffffff 1,234,567.00",
            ),
            (r#"1.5.ToString("D")"#, "!FormatException"),
            (
                r#"1234.5678.ToString("E2") + " " + 0.00012.ToString("e") + " " + 0.ToString("E1")"#,
                "1.23E+003 1.200000e-004 0.0E+000",
            ),
            (
                r#"1234.5678.ToString("G3") + " " + 0.00001.ToString() + " " + 0.0001.ToString() + " " + 1e15.ToString() + " " + 1.5f"#,
                "1.23E+03 1E-05 0.0001 1E+15 1.5",
            ),
            (
                r#"1.50m + " " + 1.50m.ToString("G2") + " " + 2.345m.ToString("F2") + " " + 100m.ToString("G")"#,
                "1.50 1.5 2.35 100",
            ),
            (
                r#"0.1234.ToString("P1") + " " + 0.1234.ToString("P1", CultureInfo.InvariantCulture) + " " + 1234.5m.ToString("C")"#,
                "12.3% 12.3 % $1,234.50",
            ),
            (
                r##"5.ToString("000") + " " + 1234567.ToString("#,##0.00") + " " + 0.5.ToString("#.##") + " " + 0.ToString("#") + "|""##,
                "005 1,234,567.00 .5 |",
            ),
            (
                r#"1234567.ToString("0,,.0M") + " " + 0.256.ToString("0.#%") + " " + 12.5.ToString(".00") + " " + 1.0.ToString("0.##")"#,
                "1.2M 25.6% 12.50 1",
            ),
            (
                r#"5551234567.ToString("(###) ###-####") + " " + 12.ToString("0'.'\\#") + " " + 5.ToString("0,000")"#,
                "(555) 123-4567 12.# 0,005",
            ),
            (
                r#"(-5).ToString("0;(0);nil") + 0.ToString("0;(0);nil") + (-5).ToString("$0") + 0.001.ToString("0.0;(0);nil")"#,
                "(5)nil-$5nil",
            ),
            (
                r#"12345.678.ToString("0.00E+00") + " " + 0.00123.ToString("00.0e0") + " " + 0.05.ToString("0.000")"#,
                "1.23E+04 12.3e-4 0.050",
            ),
        ],
    );
}

#[test]
fn numbers_are_read_converted_and_rounded() {
    assert_expressions(
        CSharp,
        &[
            (
                r#"int.Parse(" -12 ") + " " + long.Parse("+9000000000") + " " + int.Parse("ff", NumberStyles.HexNumber)"#,
                "-12 9000000000 255",
            ),
            (r#"int.Parse("1.0")"#, "!FormatException"),
            (r#"int.Parse("1,000")"#, "!FormatException"),
            (r#"int.Parse("")"#, "!FormatException"),
            (r#"int.Parse("3000000000")"#, "!OverflowException"),
            (r#"byte.Parse("-1")"#, "!OverflowException"),
            (r#"int.Parse("($1,200.00)", NumberStyles.Currency)"#, "-1200"),
            (
                r#"int.TryParse("x", out int a) + " " + a + " " + int.TryParse("7", out int b) + " " + b + " " + int.TryParse((string)null, out int c)"#,
                "False 0 True 7 False",
            ),
            (
                r#"double.Parse("1,234.5e1") + " " + double.Parse(".5") + " " + decimal.Parse("1.50") + " " + decimal.Parse("5-") + " " + decimal.Parse("5.")"#,
                "12345 0.5 1.50 -5 5",
            ),
            (r#"decimal.Parse("1e3")"#, "!FormatException"),
            (r#"decimal.Parse("1.5e-3", NumberStyles.Float) + " " + bool.Parse(" TRUE ")"#, "0.0015 True"),
            (r#"bool.Parse("1")"#, "!FormatException"),
            (
                r#"Convert.ToInt32(2.5) + " " + Convert.ToInt32(3.5m) + " " + Convert.ToInt32(true) + " " + Convert.ToInt32((string)null) + " " + Convert.ToInt32('A')"#,
                "2 4 1 0 65",
            ),
            ("Convert.ToInt32(DBNull.Value)", "!InvalidCastException"),
            ("Convert.ToInt16(40000)", "!OverflowException"),
            (
                r#"Convert.ToInt32("FFFFFFFF", 16) + " " + Convert.ToString(5, 2) + " " + Convert.ToString(-1, 16) + " " + Convert.ToChar(65)"#,
                "-1 101 ffffffff A",
            ),
            (
                r#"Convert.ToBoolean(2) + " " + Convert.ToBoolean("false") + " " + Convert.ToDecimal(0.1 + 0.2) + " " + Convert.ToDecimal(1e20) + Convert.ToString(DBNull.Value)"#,
                "True False 0.3 100000000000000000000",
            ),
            (
                r#"Convert.ToBase64String(Encoding.UTF8.GetBytes("é!")) + Encoding.Unicode.GetString(Convert.FromBase64String("YQBiAA=="))"#,
                "w6khab",
            ),
            (r#"BitConverter.ToString(Encoding.ASCII.GetBytes("aé")) + " " + Encoding.UTF8.GetPreamble().Length"#, "61-3F 3"),
            (r#"Convert.ChangeType("12", typeof(int)).Equals(12)"#, "True"),
            (
                r#"Math.Round(2.5) + " " + Math.Round(2.5, MidpointRounding.AwayFromZero) + " " + Math.Round(1.005, 2) + " " + Math.Round(2.345m, 2)"#,
                "2 3 1 2.34",
            ),
            (
                r#"Math.Floor(-1.5) + " " + Math.Ceiling(1.2m) + " " + Math.Truncate(-1.7) + " " + Math.Abs(-3) + " " + Math.Sign(-0.1) + " " + Math.Pow(2, 10)"#,
                "-2 2 -1 3 -1 1024",
            ),
            (
                r#"Math.Max(3, 2.5) / 2 + " " + Math.Max(3, 2) / 2 + " " + Math.Min(1L, 2) + " " + short.MinValue + " " + ulong.MaxValue"#,
                "1.5 1 1 -32768 18446744073709551615",
            ),
            ("Math.Abs(int.MinValue)", "!OverflowException"),
            (
                r#"new Random(42).Next() + " " + new Random(-7).Next(100) + " " + new Random(0).Next(5, 10) + " " + new Random(1).NextDouble().ToString("F8")"#,
                "1434747710 38 8 0.24866858",
            ),
            (
                r#"Guid.Parse("{0F8FAD5B-D9CB-469F-A165-70867728950E}").ToString("N") + " " + Guid.Empty.ToString("B")"#,
                "0f8fad5bd9cb469fa16570867728950e {00000000-0000-0000-0000-000000000000}",
            ),
            (r#"new Guid("0f8fad5b")"#, "!FormatException"),
            (
                r#"Enum.Parse(typeof(DayOfWeek), "friday", true) + " " + Enum.GetName(typeof(DayOfWeek), 1) + " " + Enum.IsDefined(typeof(DayOfWeek), 9)"#,
                "Friday Monday False",
            ),
            (r#"Enum.Parse(typeof(DayOfWeek), "friday")"#, "!ArgumentException"),
            (
                r#"Enum.TryParse<DayOfWeek>("Monday", out var day) + " " + day + " " + string.Join("|", Enum.GetNames(typeof(MidpointRounding)), 0, 2)"#,
                "True Monday ToEven|AwayFromZero",
            ),
            (
                r#"(RegexOptions.IgnoreCase | RegexOptions.Multiline) + " " + (DayOfWeek)9 + " " + DayOfWeek.Friday.ToString("D")"#,
                "IgnoreCase, Multiline 9 5",
            ),
            (r#"((int?)null).HasValue + " " + ((int?)3).Value + " " + ((int?)null).GetValueOrDefault(4)"#, "False 3 4"),
        ],
    );
}

#[test]
fn dates_and_spans_are_computed_written_and_read() {
    assert_expressions(
        CSharp,
        &[
            ("new DateTime(2024, 3, 5, 14, 7, 9).ToString()", "3/5/2024 2:07:09 PM"),
            ("new DateTime(2024, 3, 5, 14, 7, 9).ToString(CultureInfo.InvariantCulture)", "03/05/2024 14:07:09"),
            (
                r#"string.Format("{0:d}|{0:D}|{0:t}|{0:s}|{0:u}|{0:R}|{0:M}|{0:Y}", new DateTime(2024, 3, 5, 0, 7, 9))"#,
                "3/5/2024|Tuesday, March 5, 2024|12:07 AM|2024-03-05T00:07:09|2024-03-05 00:07:09Z|Tue, 05 Mar 2024 00:07:09 GMT|March 5|March 2024",
            ),
            (
                r#"new DateTime(2024, 3, 5, 14, 7, 9, 120).ToString("yyyyMMdd_HHmmss.fff yy-M-d h tt ddd MMM 'at' \\d ss.FFF")"#,
                "20240305_140709.120 24-3-5 2 PM Tue Mar at d 09.12",
            ),
            (r#"new DateTime(2024, 3, 5).ToString("%d") + new DateTime(2024, 3, 5).ToString(" ss.FFF")"#, "5 00"),
            (r#"new DateTime(2024, 3, 5).ToString("Q")"#, "!FormatException"),
            ("new DateTime(2023, 2, 29)", "!ArgumentOutOfRangeException"),
            (r#"new DateTime(2024, 1, 31).AddMonths(1).AddYears(1).AddDays(1.5).ToString("s")"#, "2025-03-01T12:00:00"),
            ("DateTime.MaxValue.AddDays(1)", "!ArgumentOutOfRangeException"),
            (
                r#"new DateTime(2024, 12, 31).DayOfYear + " " + new DateTime(2024, 12, 31).DayOfWeek + " " + DateTime.DaysInMonth(2100, 2)"#,
                "366 Tuesday 28",
            ),
            (
                r#"DateTime.FromOADate(45000.75).ToString("s") + " " + new DateTime(2000, 1, 1, 6, 0, 0).ToOADate()"#,
                "2023-03-15T18:00:00 36526.25",
            ),
            (
                r#"DateTime.Parse("3/5/24 2:07 PM").ToString("s") + " " + DateTime.Parse("5 March 2024").ToString("s") + " " + DateTime.Parse("2024-03").ToString("s")"#,
                "2024-03-05T14:07:00 2024-03-05T00:00:00 2024-03-01T00:00:00",
            ),
            (r#"DateTime.Parse("20240305")"#, "!FormatException"),
            (r#"DateTime.Parse("13/5/2024")"#, "!FormatException"),
            (r#"DateTime.ParseExact("20240305 0207pm", "yyyyMMdd hhmmtt", null).ToString("s")"#, "2024-03-05T14:07:00"),
            (
                r#"DateTime.ParseExact("5-Mar-99", new[] { "yyyy", "d-MMM-yy" }, CultureInfo.InvariantCulture, DateTimeStyles.None).ToString("s")"#,
                "1999-03-05T00:00:00",
            ),
            (
                r#"DateTime.TryParseExact("2024-3-5", "yyyy-MM-dd", null, DateTimeStyles.None, out var date) + " " + date.Ticks"#,
                "False 0",
            ),
            (
                r#"new TimeSpan(1, 2, 3, 4, 50) + " " + TimeSpan.FromMinutes(-90) + " " + new TimeSpan(1, 2, 3, 4, 50).ToString("g")"#,
                "1.02:03:04.0500000 -01:30:00 1:2:03:04.05",
            ),
            (
                r#"TimeSpan.FromHours(26.5).ToString(@"d\.hh\:mm") + " " + TimeSpan.FromHours(26.5).Hours + " " + TimeSpan.FromHours(36).TotalDays"#,
                "1.02:30 2 1.5",
            ),
            (r#"TimeSpan.Zero.ToString("hh:mm")"#, "!FormatException"),
            (
                r#"TimeSpan.Parse("1.02:03:04.5") + " " + TimeSpan.Parse("-5") + " " + TimeSpan.Parse("1:30") + " " + TimeSpan.Parse("25:00:00")"#,
                "1.02:03:04.5000000 -5.00:00:00 01:30:00 25.00:00:00",
            ),
        ],
    );
}

#[test]
fn regular_expressions_and_escapes_keep_dotnets_syntax() {
    assert_expressions(
        CSharp,
        &[
            (r#"Regex.Replace("ab12", @"(?<word>[a-z]+)(\d+)", "$1|$2|${word}|$&|$$|$3|$x")"#, "12|ab|ab|ab12|$|$3|$x"),
            (
                r#"Regex.Replace("abc", "b*", "-") + " " + Regex.Replace("a b", @"\w", m => m.Value.ToUpper() + m.Index)"#,
                "-a--c- A0 B2",
            ),
            (r#"new Regex("a", RegexOptions.IgnoreCase).Replace("AaA", "x", 2)"#, "xxA"),
            (
                r#"Regex.IsMatch("a\n", "^a$") + " " + Regex.IsMatch("a\n\n", "^a$") + " " + Regex.Matches("a\nb", "^.$", RegexOptions.Multiline).Count"#,
                "True False 2",
            ),
            (r#"Regex.Replace("[a]-b.c&d", @"[[\]\w-.&&]", "_") + Regex.Replace("<a>{,2}", @"\<|\>|{,2}", "")"#, "_________a"),
            (
                r#"Regex.Match("x aa", @"(?<c>\w)\k<c>").Index + " " + Regex.Match("aa", @"(a)\1").Length + " " + Regex.Match("a1", @"(?<=a)\d(?#digit)")"#,
                "2 2 1",
            ),
            (
                r#"Regex.Match("b", "(a)?b").Groups[1].Success + " " + Regex.Match("b", "c").Groups["x"].Value + Regex.Match("2", "(?'n'1)|(?<n>2)").Groups["n"]"#,
                "False 2",
            ),
            (
                r#"Regex.Match("a1b2", @"\d").NextMatch().Value + Regex.Matches("a1b2", @"\d")[0].Value + Regex.Match("ab", "(a)(b)").Groups.Count"#,
                "213",
            ),
            (
                r#"string.Join("|", Regex.Split("a, b;c", @"\s*(;)|,\s*")) + " " + string.Join("|", Regex.Split("ab", ""))"#,
                "a|b|;|c |a|b|",
            ),
            (
                r#"Regex.IsMatch("a b", "a [ ] b # it's (spaced", RegexOptions.IgnorePatternWhitespace) + Regex.Escape("a.b [c]\n")"#,
                r"Truea\.b\ \[c]\n",
            ),
            (r#"Regex.IsMatch("a", "(a")"#, "!ArgumentException"),
            (r#"Regex.IsMatch("a", @"C:\Users")"#, "!ArgumentException"),
            (r#"Regex.IsMatch("a", "*.csv")"#, "!ArgumentException"),
            (
                r#"SecurityElement.Escape("<a b='c'>&\"\r\n\t") + WebUtility.HtmlEncode("<'é€>") + WebUtility.HtmlDecode("&lt;&#65;& b")"#,
                "&lt;a b=&apos;c&apos;&gt;&amp;&quot;\r\n\t&lt;&#39;&#233;€&gt;<A& b",
            ),
            (r#"Uri.EscapeDataString("a b/é~") + Uri.UnescapeDataString("%41+")"#, "a%20b%2F%C3%A9~A+"),
            (r#"new StringReader("a\r\nb").ReadLine() + new StringReader("").ReadLine() + new StringReader("x").Peek()"#, "a120"),
        ],
    );
}

#[test]
fn dotnet_framework_decides_where_versions_differ() {
    assert_expressions(
        CSharp,
        &[
            (
                r#"0.1 + 0.2 + " " + 1.0 / 3 + " " + 1f / 3 + " " + (0.1 + 0.2).ToString("R")"#,
                "0.3 0.333333333333333 0.3333333 0.30000000000000004",
            ),
            (r#"2.5.ToString("F0") + " " + (-0.001).ToString("F2") + " " + (-5m).ToString("C0")"#, "3 0.00 ($5)"),
            (
                r#"string.Join(" ", new[] { "co-op", "Coop", "cook", "coop", "co_op" }.OrderBy(word => word))"#,
                "co_op cook coop co-op Coop",
            ),
            (
                r#"Path.Combine("a/", "b", "c.txt") + " " + Path.Combine("a", @"D:\b") + " " + Path.ChangeExtension("a.b/c", "csv")"#,
                r"a/b\c.txt D:\b a.b/c.csv",
            ),
            (
                r#"Path.GetDirectoryName("C:/a/b.c") + " " + Path.GetDirectoryName(@"C:\a") + " " + (Path.GetDirectoryName(@"\\s\share") == null)"#,
                r"C:\a C:\ True",
            ),
            (
                r#"Path.GetFileNameWithoutExtension(@"a/b\c.tar.gz") + " " + Path.GetExtension("a.b/c") + Path.GetExtension("a.CSV")"#,
                "c.tar .CSV",
            ),
        ],
    );
}

#[test]
fn what_is_not_implemented_is_refused_and_never_guessed() {
    let refused = [
        r#"new CultureInfo("de-DE")"#,
        r#"DateTime.Now.ToString("o")"#,
        r#""😀"[0]"#,
        r#"Encoding.Default.GetBytes("Ж")"#,
        r#"Regex.IsMatch("a", "[a-z-[aeiou]]")"#,
        r#"Regex.IsMatch("a", "(?<a>x)(?<-a>y)")"#,
        r#"Regex.IsMatch("a", "a", (RegexOptions)64)"#,
        r#"Regex.IsMatch(new string('a', 60), @"^(a|a?)+(?=b)\1$")"#,
    ];
    assert_expressions(CSharp, &refused.map(|source| (source, "!Unsupported")));
}

#[test]
fn a_template_learns_nothing_of_the_machine_and_cannot_wait() {
    let refused = [
        r#"Environment.GetEnvironmentVariable("PATH")"#,
        r#"Environment.ExpandEnvironmentVariables("%PATH%")"#,
        "Environment.MachineName",
        "Environment.UserName",
        "Path.GetTempPath()",
        "Path.GetTempFileName()",
        r#"File.GetLastWriteTime("a")"#,
        "Stopwatch.StartNew()",
        "Thread.Sleep(1)",
    ];
    assert_expressions(CSharp, &refused.map(|source| (source, "!Unsupported")));
}

#[test]
fn huge_text_is_refused_before_it_is_made() {
    let huge = [
        "new string('x', int.MaxValue)",
        r#""x".PadLeft(int.MaxValue)"#,
        r#"string.Format("{0,2000000000}", 1)"#,
        "new StringBuilder().Append('x', int.MaxValue)",
    ];
    assert_expressions(CSharp, &huge.map(|source| (source, "!Limit")));
}

#[test]
fn a_templates_random_values_differ_and_repeat() {
    let source = "<#= Guid.NewGuid() #> <#= Guid.NewGuid() #> <#= new Random().Next() #>";
    let text = printed(CSharp, source);
    let values: Vec<&str> = text.split(' ').collect();
    assert!(values[0].len() == 36 && &values[0][14..15] == "4" && values[0] != values[1], "{text}");
    assert_eq!(printed(CSharp, source), text);
}

#[test]
fn files_are_written_read_listed_and_moved() {
    assert_statements(
        CSharp,
        &[
            (
                r#"using (var w = new StreamWriter("a")) { w.WriteLine("{0}é", 1); w.Write(2); } File.AppendAllText("a", "\n\r3");
               Write(string.Join("|", File.ReadAllLines("a")) + new FileInfo("a").Length);"#,
                "1é|2||39",
            ),
            (
                r#"File.WriteAllText("a", "é", Encoding.Unicode); File.AppendAllText("a", "b", Encoding.Unicode);
               Write(BitConverter.ToString(File.ReadAllBytes("a")) + File.ReadAllText("a"));"#,
                "FF-FE-E9-00-62-00éb",
            ),
            (
                r#"File.WriteAllLines("a", Enumerable.Repeat("éé€", 30000)); var r = new StreamReader(File.OpenRead("a")); int n = 0;
               while (!r.EndOfStream) n += r.ReadLine() == "éé€" ? 1 : -1; Write(n);"#,
                "30000",
            ),
            (
                r#"Directory.CreateDirectory(@"d\e"); foreach (var n in new[] { "d/B.csv", "d/a.CSV", "d/c", "d/e/a.csv" }) File.Create(n).Close();
               Write(string.Join("|", Directory.GetFiles("d", "*.csv", SearchOption.AllDirectories)));
               var all = new DirectoryInfo("d").GetFiles("*.*"); Write(" " + all.Length + all[0] + " " + all[0].FullName + " " + all[0].Directory.Name);"#,
                r"d\a.CSV|d\B.csv|d\e\a.csv 3a.CSV d\a.CSV d",
            ),
            (
                r#"File.WriteAllText("a", "1"); File.Copy("a", "b"); new FileInfo("b").MoveTo("c"); File.Delete("a"); File.Delete("a");
               Write(File.Exists("a") + " " + File.Exists("b") + " " + File.ReadAllText("c"));"#,
                "False False 1",
            ),
            (
                r#"File.WriteAllText("a", "1"); File.WriteAllText("b", "2");
               try { File.Move("a", "b"); } catch (IOException) { Write("move "); }
               try { File.Copy("a", "b"); } catch (IOException) { Write("copy "); }
               try { File.Copy("a", "./a", true); } catch (IOException) { Write("itself "); }
               Write(File.ReadAllText("a") + File.ReadAllText("b"));"#,
                "move copy itself 12",
            ),
            (r#"File.ReadAllText("a");"#, "!FileNotFoundException"),
            (r#"File.WriteAllText("d/a", "");"#, "!DirectoryNotFoundException"),
            (r#"Directory.CreateDirectory("d/e"); Directory.Delete("d");"#, "!IOException"),
            (r#"var w = File.CreateText("a"); w.Close(); w.Write(1);"#, "!ObjectDisposedException"),
            (r#"var w = new StringWriter(); w.WriteLine("{0}"); Write(w);"#, "{0}\r\n"),
        ],
    );
}

#[test]
fn hashes_match_their_published_test_vectors() {
    assert_expressions(
        CSharp,
        &[
            (
                r#"BitConverter.ToString(MD5.Create().ComputeHash(Encoding.UTF8.GetBytes("abc"))).Replace("-", "")"#,
                "900150983CD24FB0D6963F7D28E17F72",
            ),
            (
                r#"Convert.ToBase64String(new SHA256Managed().ComputeHash(Encoding.UTF8.GetBytes("abc")))"#,
                "ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0=",
            ),
        ],
    );
}
