//! Queries, operators and functions.

use super::*;

/// Values come from columns, since literals are converted before the database sees them.
const SAMPLE: &str = "
    CREATE TABLE dbo.One (n int, zero int, price decimal(10,2), cash money, f float, flag bit, word nvarchar(20), digits varchar(9),
        nothing varchar(5), d date, dt datetime, dt2 datetime2(4), t time(0), id uniqueidentifier)
    INSERT dbo.One VALUES (7, 0, 5, 2.5, 2.75, 1, N'Émile  ', ' 42 ', NULL, '20240131', '2024-02-29T13:05:09.120',
        '2023-12-31 23:59:59.9999', '08:30', '6F9619FF-8B86-D011-B42D-00C04FC964FF')
    CREATE TABLE dbo.Sale (Id int, Buyer varchar(5), Amount decimal(20,2))
    INSERT INTO dbo.Sale VALUES (1, 'b', 0.10), (2, NULL, 0.20), (3, 'a', 123456789012345678.91), (4, 'b', NULL)";

fn expect_values(cases: &[(&str, &str)]) {
    on_both(|target| {
        target.run(SAMPLE);
        let queries: Vec<String> = cases.iter().map(|case| format!("SELECT {} FROM dbo.One", case.0)).collect();
        target.expect(&queries.iter().zip(cases).map(|(query, case)| (query.as_str(), case.1)).collect::<Vec<_>>());
    });
}

#[test]
fn arithmetic_has_the_types_of_t_sql() {
    expect_values(&[
        ("n / 2, -n / 2, n % 4, n - -1, 1 + n * 2, (1 + n) * 2", "3|-3|3|8|15|16"),
        ("price / 2, price * 1.1, -price, 2.0 / 3, price % 1.5", "2.500000|5.500|-5.00|0.666666|0.50"),
        ("IIF(0.1 + 0.2 = 0.3, 1, 0), f * 2, n / 2e0", "1|5.5|3.5"),
        ("n + '1', digits + 1, digits + '1', word + 'x' + nothing, flag + 1", "8|43| 42 1|NULL|2"),
        ("ROUND(price / 3, 2), ROUND(748.58, -1), ROUND(150.75, 0, 1), ROUND(n, -1)", "1.670000|750.00|150.00|10"),
        ("ABS(-price), FLOOR(-f), CEILING(f), FLOOR(price / 2), SIGN(-n)", "5.00|-3|3|2|-1"),
    ]);
}

#[test]
fn text_functions_count_as_sql_server_does() {
    expect_values(&[
        ("LEN(word), LEN(nothing), LEN(n), UPPER(RTRIM(word)), LOWER(TRIM(word)), LTRIM(digits)", "5|NULL|1|ÉMILE|émile|42 "),
        ("LEFT(word, 2), RIGHT('abc', 2), RIGHT('abc', zero), RIGHT('abc', n), LEFT(word, n - 6)", "Ém|bc||abc|É"),
        ("SUBSTRING(word, 2, 3), SUBSTRING(word, 0, 2), SUBSTRING(word, -5, 2)", "mil|É|"),
        ("CHARINDEX('l', word), CHARINDEX('', word), CHARINDEX('a', 'banana', 3), CHARINDEX('a', nothing)", "4|0|4|NULL"),
        ("REPLACE('a-b', '-', ''), REVERSE('abc'), STUFF('abcdef', 2, 3, 'X'), REPLICATE('ab', 2)", "ab|cba|aXef|abab"),
        ("CONCAT(n, nothing, '-', price, flag), 'a' + SPACE(2) + CHAR(66), UNICODE(word)", "7-5.001|a  B|201"),
        (r"N'it''s ? @x \', RIGHT('000' + CAST(n AS varchar), 3)", r"it's ? @x \|007"),
        (r"IIF('a\b' LIKE 'a\_', 1, 0), IIF('5%' LIKE '5!%' ESCAPE '!', 1, 0), IIF(n NOT LIKE '7%', 1, 0)", "1|1|0"),
    ]);
}

#[test]
fn null_functions_and_conditions_convert_their_operands() {
    expect_values(&[
        ("ISNULL(nothing, 'none'), COALESCE(NULL, nothing, 'x'), NULLIF(n, 7), ISNULL(NULLIF(n, 7), 2.9)", "none|x|NULL|2"),
        ("CASE n WHEN 7 THEN 'y' ELSE 'n' END, CASE WHEN n > 9 THEN 1 END, CASE WHEN n = 7 THEN 1 ELSE 0.5 END", "y|NULL|1.0"),
        (
            "IIF(flag = 1, 1, 0), IIF(flag = 'true', 1, 0), IIF(flag IN (0), 1, 0), IIF(flag < n, 1, 0), ISNULL(flag, 0)",
            "1|1|0|1|1",
        ),
        ("IIF(d = '2024-01-31 00:00:00', 1, 0), IIF(dt = '2024-02-29 13:05:09.120000000', 1, 0), IIF(d < dt, 1, 0)", "1|1|1"),
        ("IIF(dt BETWEEN '20240229' AND '20240301', 1, 0), IIF(digits = 42, 1, 0), IIF(n !< 7 AND NOT n != 7, 1, 0)", "1|1|1"),
        (
            "IIF(id = '6F9619FF-8B86-D011-B42D-00C04FC964FF', 1, 0), IIF(NEWID() = id, 1, 0), IIF(price / 0.0003 < 20000, 1, 0)",
            "1|0|1",
        ),
    ]);
}

#[test]
fn casts_cut_and_round_as_documented() {
    expect_values(&[
        (
            "CAST(f AS int), CAST(-f AS int), CAST(CAST(cash AS money) AS int), CAST(digits AS int), CAST(LEFT(word, 0) AS int)",
            "2|-2|3|42|0",
        ),
        (
            "CAST(f AS decimal(5,1)), CAST(n AS bit), CAST(flag AS int), CONVERT(float, n) / 2, CAST(n AS [numeric](4, 1))",
            "2.8|1|1|3.5|7.0",
        ),
        (
            "CAST(word AS nvarchar(2)), CAST(price AS varchar(20)), CAST(CAST(cash AS money) AS varchar), CAST(n * 100 AS varchar(2))",
            "Ém|5.00|2.50|*",
        ),
        (
            "CAST(dt AS date), CAST(d AS datetime), CAST(dt2 AS datetime2(0)), CAST(dt AS time(0))",
            "2024-02-29|2024-01-31 00:00:00|2024-01-01 00:00:00|13:05:09",
        ),
        (
            "CAST(dt AS varchar(max)), CAST(d AS varchar), CAST(dt2 AS varchar), CAST(t AS varchar)",
            "Feb 29 2024  1:05PM|2024-01-31|2023-12-31 23:59:59.9999|08:30:00",
        ),
        (
            "CONVERT(int, CONVERT(char(8), dt, 112)), CONVERT(varchar(10), dt, 120), CONVERT(varchar, dt, 103)",
            "20240229|2024-02-29|29/02/2024",
        ),
        (
            "CONVERT(varchar, dt, 121), CONVERT(varchar, dt, 126), CONVERT(varchar, dt - 1, 101)",
            "2024-02-29 13:05:09.120|2024-02-29T13:05:09.120|02/28/2024",
        ),
        (
            "CONVERT(date, '01/02/2024', 103), CONVERT(date, '01/02/2024', 101), CAST(zero AS datetime)",
            "2024-02-01|2024-01-02|1900-01-01 00:00:00",
        ),
        ("CAST(id AS varchar(36)), 0x0A1", "6F9619FF-8B86-D011-B42D-00C04FC964FF|00a1"),
    ]);
}

#[test]
fn date_functions_count_boundaries() {
    expect_values(&[
        (
            "YEAR(dt), MONTH(d), DAY(dt2), DATEPART(qq, dt2), DATEPART(dw, dt), DATEPART(wk, dt2), DATEPART(dy, dt)",
            "2024|1|31|4|5|53|60",
        ),
        (
            "DATEPART(hour, t), DATEPART(ss, dt2), DATEPART(ms, dt), DATENAME(month, dt), DATENAME(weekday, d)",
            "8|59|120|February|Wednesday",
        ),
        (
            "DATEADD(month, 1, d), DATEADD(year, -1, dt), DATEADD(hh, n, dt2)",
            "2024-02-29|2023-02-28 13:05:09.12|2024-01-01 06:59:59.9999",
        ),
        (
            "DATEDIFF(year, dt2, d), DATEDIFF(mm, dt, dt2), DATEDIFF(day, dt2, '2024-01-01'), DATEDIFF(s, dt2, '2024-01-01')",
            "1|-2|1|1",
        ),
        ("DATEDIFF(week, '2024-01-06', '2024-01-07'), DATEDIFF(week, '2024-01-07', '2024-01-13')", "1|0"),
        (
            "DATEADD(dd, DATEDIFF(dd, 0, dt), 0), EOMONTH(d, 1), DATEFROMPARTS(2024, n, 4), dt + 1",
            "2024-02-29 00:00:00|2024-02-29|2024-07-04|2024-03-01 13:05:09.12",
        ),
        ("IIF(GETDATE() > dt AND SYSUTCDATETIME() > dt, 1, 0), DATEDIFF(day, GETUTCDATE(), CURRENT_TIMESTAMP) / 2", "1|0"),
    ]);
}

#[test]
fn what_fails_on_sql_server_fails() {
    on_both(|target| {
        target.run(SAMPLE);
        for value in [
            "CAST(word AS int)",
            "CAST('1.5' AS int)",
            "CAST(word AS date)",
            "CAST('2023-02-29' AS date)",
            "CAST(n * 10000 AS smallint)",
            "CAST(n * 100 AS tinyint)",
            "CAST(-n AS tinyint)",
            "CAST(price AS decimal(2,2))",
            "CAST(price AS varchar(2))",
            "n / zero",
            "LEFT(word, -n)",
            "(SELECT Id FROM dbo.Sale)",
        ] {
            target.failure(&format!("SELECT {value} FROM dbo.One"));
        }
        for change in ["nothing = 'too long'", "n = word", "n = n * 1000000000", "d = 'soon'"] {
            target.failure(&format!("UPDATE dbo.One SET {change}"));
        }
    });
}

#[test]
fn queries_join_group_and_order() {
    on_both(|target| {
        target.run(SAMPLE);
        target.expect(&[
            ("SELECT Id FROM [dbo].[Sale] WITH (NOLOCK) ORDER BY Buyer, Id DESC", "2;3;4;1"),
            ("SELECT TOP (3) Id FROM DW.dbo.Sale s (NOLOCK) ORDER BY s.Buyer DESC, 1", "1;4;3"),
            ("SELECT DISTINCT TOP 2 who = Buyer FROM DW..Sale ORDER BY who", "NULL;a"),
            ("SELECT Id FROM dbo.Sale ORDER BY Amount OFFSET 1 ROWS FETCH NEXT 2 ROWS ONLY", "1;2"),
            ("SELECT SUM(Amount), MAX(Amount), AVG(Id), COUNT(DISTINCT Buyer) FROM dbo.Sale", "123456789012345679.21|123456789012345678.91|2|2"),
            ("SELECT AVG(Amount), SUM(Amount) FROM dbo.Sale WHERE Id < 3", "0.150000|0.30"),
            ("SELECT Buyer, COUNT(*) FROM dbo.Sale GROUP BY Buyer HAVING COUNT(*) > 1", "b|2"),
            ("SELECT dbo.Sale.Id, o.n FROM dbo.Sale LEFT OUTER JOIN dbo.One o ON o.n = Sale.Id + 6 WHERE Amount < 3 ORDER BY Id", "1|7;2|NULL"),
            ("SELECT ROW_NUMBER() OVER (PARTITION BY Buyer ORDER BY Id DESC), LAG(Id, 1, 0) OVER (ORDER BY Id) FROM dbo.Sale ORDER BY Id", "2|0;1|1;1|2;1|3"),
            ("SELECT SUM(Id) OVER (ORDER BY Buyer, Id ROWS UNBOUNDED PRECEDING) FROM dbo.Sale ORDER BY Id", "6;2;5;10"),
            ("SELECT NULL AS x UNION ALL SELECT NULL UNION SELECT '2' UNION SELECT 1 ORDER BY x", "NULL;1;2"),
            ("SELECT 1 AS x UNION SELECT 2 INTERSECT SELECT 3", "1"),
            ("WITH c (k) AS (SELECT 1 UNION ALL SELECT k + 1 FROM c WHERE k < 3) SELECT * FROM c ORDER BY k", "1;2;3"),
            ("SELECT v.b FROM (VALUES (1, 'x'), (9, 'y')) v (a, b) WHERE a IN (SELECT Id FROM dbo.Sale)", "x"),
            ("SELECT (SELECT MAX(Id) FROM dbo.Sale WHERE Id < n) limit FROM dbo.One WHERE EXISTS (SELECT * FROM dbo.Sale)", "4"),
            ("SELECT ISNULL(MAX(dt), '1900-01-01') FROM dbo.One WHERE n = 0", "1900-01-01 00:00:00"),
        ]);
    });
}
