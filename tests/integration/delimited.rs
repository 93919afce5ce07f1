//! Delimited and fixed-width files, as people save them.

use std::io::Write;

use bimlc::connectors::files::DataFile;
use bimlc::diagnostic::{Error, ErrorKind, Result};
use bimlc::plan::Format;

use crate::support::{fields, printed_rows};

const STAFF: &str = "id int; name nvarchar(30); born date; amount decimal(9,2)";
const CLEAN: &str = "id,name,born,amount\n1,Zoë,2021-03-25,1234.50\n2,Li,2021-12-14,-7.25\n";
const RIGHT: [&str; 2] = ["1|Zoë|2021-03-25|1234.50", "2|Li|2021-12-14|-7.25"];
const PAIR: &str = "id int; v nvarchar(max)";

#[derive(Debug, Default)]
pub struct Loaded {
    pub rows: Vec<String>,
    pub lines: Vec<u64>,
    pub raw: Vec<String>,
    pub faults: Vec<String>,
    pub unread: Vec<String>,
}

/// `format` is the inside of a JSON object.
pub fn with_file<T>(name: &str, content: impl AsRef<[u8]>, format: &str, work: impl FnOnce(DataFile) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, content).unwrap();
    let format: Format = serde_json::from_str(&format!("{{{format}}}")).unwrap();
    work(DataFile { path: &path, name, format: &format })
}

pub fn read(file: DataFile, columns: &str) -> Result<Loaded> {
    let (fields, mut loaded) = (fields(columns), Loaded::default());
    let unread = file.read(&fields, true, &mut |batch| {
        loaded.rows.extend(printed_rows(&batch));
        for row in 0..batch.rows {
            loaded.raw.push(batch.origin.raw.as_ref().unwrap().get(row).to_string());
        }
        loaded.lines.extend(&batch.origin.lines);
        loaded.faults.extend(batch.faults.iter().map(|fault| batch.describe(fault, |column| &fields[column].name)));
        Ok(())
    })?;
    Ok(Loaded { unread, ..loaded })
}

#[track_caller]
fn load(content: impl AsRef<[u8]>, format: &str, columns: &str) -> Loaded {
    with_file("t.csv", content, format, |file| read(file, columns)).unwrap()
}

#[track_caller]
fn rows(content: impl AsRef<[u8]>, format: &str, columns: &str) -> Vec<String> {
    let loaded = load(content, format, columns);
    assert_eq!(loaded.faults, [""; 0]);
    loaded.rows
}

#[track_caller]
fn refusal(content: impl AsRef<[u8]>, format: &str, columns: &str) -> String {
    let error = with_file("t.csv", content, format, |file| read(file, columns)).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Data, "{error}");
    error.message
}

#[track_caller]
fn assert_says(message: &str, start: &str, naming: &str) {
    assert!(message.starts_with(start) && message.contains(naming), "{message}");
}

fn names(content: &str, format: &str) -> Result<String> {
    let fields = with_file("t.csv", content, format, |file| file.fields())?;
    Ok(fields.into_iter().map(|field| field.name).collect::<Vec<_>>().join("/"))
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

fn gzip(text: &str) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(text.as_bytes()).unwrap();
    packer.finish().unwrap()
}

#[test]
fn an_ordinary_form_gives_the_clean_result() {
    let forms = [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\r\r\n"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "|"),
        CLEAN.trim_end().into(),
        format!("{CLEAN}\u{1a}"),
        format!("\n,,,\n{},,,\n  \n", CLEAN.replace("\n2", "\n\n2")),
        format!("Staff report,,,\n\"printed\" 2024\nid\n\n{CLEAN}"),
        format!("Staff, by name\n{}", CLEAN.replace(',', ";")),
        format!("sep=^\n{}", CLEAN.replace(',', "^")),
        format!("\"SEP=;\"\r\n{}", CLEAN.replace(',', ";")),
        CLEAN.replace("id,name,born,amount", "ID, Name ,BORN,\"Amount\""),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replacen('\n', ",\n", 1),
        CLEAN.lines().map(|line| format!("\"{}\"\n", line.replace(',', "\",\""))).collect(),
        "id;name;born;amount\n1;Zoë;25.03.2021;1.234,50\n2;Li;14.12.2021;-7,25\n".into(),
        "id,name,born,amount\n1,Zoë,3/25/2021,\"1,234.50\"\n2,Li,12/14/2021,-7.25\n".into(),
        "amount,born,name,id\n1234.5,25-Mar-2021,Zoë,1\n(7.25),\"Dec 14, 2021\",Li,2\n".into(),
    ];
    for form in forms {
        assert_eq!(rows(&form, "", STAFF), RIGHT, "{form:?}");
    }
}

#[test]
fn the_format_can_say_everything() {
    let content = CLEAN.replace(',', "~~\t").replace('\n', "~~\r\n").replace("Li", "'Li'");
    assert_eq!(rows(content, r#""delimiter": "~~\t", "row_delimiter": "~~\r\n", "quote": "'""#, STAFF), RIGHT);
    assert_eq!(rows("1|a|\n2|b\nc|\n", r#""delimiter": "|", "row_delimiter": "|\n", "header": false"#, PAIR), ["1|a", "2|b\nc"]);
    assert_eq!(rows(CLEAN.replace('\n', "\r\n"), r#""row_delimiter": "\n""#, STAFF), RIGHT);
    assert_eq!(rows("\"junk\n\n1,\"a\n", r#""skip": 2, "header": false, "quote": """#, PAIR), ["1|\"a"]);
}

#[test]
fn null_is_apart_from_the_empty_string() {
    let content = "id,v\n1,\n\"\",\"\"\nNULL,\"NULL\"\n4,NULL\n5,5\" pipe\n6,\"a \"\"b\"\",\r\nc\"\n7, x \n";
    let expected = ["1|NULL", "NULL|", "NULL|NULL", "4|NULL", "5|5\" pipe", "6|a \"b\",\r\nc", "7| x "];
    assert_eq!(rows(content, r#""null_values": ["NULL"]"#, PAIR), expected);
    assert_eq!(rows("id,v\n1,-\n2,\"-\"\n", r#""null_values": ["-"]"#, PAIR), ["1|NULL", "2|-"]);
}

#[test]
fn a_row_knows_its_first_line_and_its_text() {
    let loaded = load("title\r\nid,v,extra\r\n1,\"a\r\nb\rc\",x\r\n\r\n2,\"\"\"\",y", "", PAIR);
    assert_eq!(loaded.lines, [3, 7]);
    assert_eq!(loaded.raw, ["1,\"a\r\nb\rc\",x", "2,\"\"\"\",y"]);
    assert_eq!(loaded.unread, ["extra"]);
}

#[test]
fn a_bad_row_is_a_fault_that_keeps_its_key() {
    let loaded = load("id,v\n1\n2,a,b\n3,\"a\"b\n4,a,,\nx,a\n", "", PAIR);
    assert_eq!(loaded.rows, ["1|NULL", "2|a", "3|NULL", "4|a", "NULL|a"]);
    insta::assert_snapshot!(loaded.faults.join("\n"), @r#"
    t.csv, line 2: the row has 1 field instead of 2
    t.csv, line 3: the row has 3 fields instead of 2
    t.csv, line 4: field 2 has text after its closing quote; if quotes are plain text in this file, set `quote: ""` in `format`
    t.csv, line 6, column `id`: `x` is not a whole number (int)
    "#);
}

#[test]
fn an_unclosed_quote_never_swallows_rows() {
    for rest in ["3,c\n", "3,\"c\"\n4,d\n"] {
        assert_says(&refusal(format!("id,v\n1,a\n2,\"b\n{rest}"), "", PAIR), "t.csv, line 3: a quote opens here", "`quote");
    }
}

#[test]
fn encodings_are_never_guessed() {
    let windows = encoding_rs::WINDOWS_1252.encode(CLEAN).0;
    assert_eq!(rows(&windows, r#""encoding": "windows-1252""#, STAFF), RIGHT);
    assert_says(&refusal(&windows, "", STAFF), "t.csv, line 2: ", "`encoding`");
    for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        assert_eq!(rows(utf16(&format!("\u{feff}{CLEAN}"), bytes), r#""encoding": "windows-1252""#, STAFF), RIGHT);
        assert_says(&refusal(utf16("id,v\n1,a\n", bytes), "", PAIR), "t.csv, line 1: ", "`encoding`");
    }
    let late = ["id,v\n", &"1,é\r\n".repeat(300_000), "2,"].concat();
    assert_says(&refusal([late.as_bytes(), b"\xc3"].concat(), "", PAIR), "t.csv, line 300002: ", "not valid UTF-8");
}

#[test]
fn every_member_of_a_gzip_file_is_read_and_a_cut_one_is_refused() {
    let packed = [gzip(&CLEAN[..30]), gzip(&CLEAN[30..])].concat();
    assert_eq!(with_file("t.csv.GZ", &packed, "", |file| read(file, STAFF)).unwrap().rows, RIGHT);
    let error = with_file("t.csv.gz", &packed[..packed.len() - 3], "", |file| read(file, STAFF)).unwrap_err();
    assert_says(&error.message, "t.csv.gz, line ", "damaged");
}

#[test]
fn a_wrong_header_is_explained() {
    insta::assert_snapshot!(refusal("Staff\nid;nmae;born;amount\n", "", STAFF),
        @"t.csv, line 2: the header has no column `name` (did you mean `nmae`?); it has `id`, `nmae`, `born`, `amount`");
    insta::assert_snapshot!(refusal("id,v,V\n", "", PAIR), @"t.csv, line 1: the header names `v` twice, as columns 2 and 3");
    assert_says(
        &refusal("1;a\n2;b\n", "", PAIR),
        "t.csv, line 1: the header has no column `id`, `v`; it has `1`, `a`",
        "`header`",
    );
    assert_eq!(rows("id,x,v,x\n1,2,a,3\n", "", PAIR), ["1|a"]);
}

#[test]
fn one_column_has_no_delimiter() {
    assert_eq!(rows("v\nSmith, Ann\n\"a;b\"\n", "", "v text"), ["Smith, Ann", "a;b"]);
    assert_eq!(rows("n\n1,5\n2,25\n", "", "n decimal(9,2)"), ["1.50", "2.25"]);
    assert_eq!(rows("Sales\nid;sales\n1;20\n", "", "sales text"), ["20"]);
    assert_eq!(rows("a\nb, c\nd\n", r#""header": false"#, "v text"), ["a", "b, c", "d"]);
}

#[test]
fn without_a_header_columns_go_by_position() {
    let headless = r#""header": false"#;
    assert_eq!(rows("1;a,b,c\n2;d,e,f\n", headless, PAIR), ["1|a,b,c", "2|d,e,f"]);
    assert_eq!(load("1\ta\tx\n2\tb\ty\n", headless, PAIR).unread, ["column3"]);
    assert_eq!(load("1,a\n2,b,c\n3,d\n", headless, PAIR).faults, ["t.csv, line 2: the row has 3 fields instead of 2"]);
    assert_says(&refusal("1;2,5\n3;4,5\n", headless, PAIR), "t.csv, line 1: ", "at `,` or at `;`; set `delimiter`");
    assert_says(&refusal("1,5\n2,5\n", headless, "n float"), "t.csv, line 1: ", "`delimiter`");
}

#[test]
fn a_raw_table_takes_its_columns_from_the_header() {
    for (content, format, expected) in [
        ("zip, size ,\n00501,5\" pipe,\n", "", "zip/size"),
        ("# notes;;\n\nid;amount;day\n1;2,5;x\n2;3,5;y\n", "", "id/amount/day"),
        (",a,b\n0,1,2\n", "", "column1/a/b"),
        ("a,b,c\n1,,\n2,,\n", "", "a/b/c"),
        ("a\tb\n", "", "a/b"),
        ("name\nSmith, Ann\nLi, Bo\n", "", "name"),
        ("n\n1,5\n2,5\n", "", "n"),
        ("a,b\nx;y\n1;2\n", r#""skip": 1"#, "x/y"),
        ("1|2|3\n4|5|6\n", r#""header": false"#, "column1/column2/column3"),
    ] {
        assert_eq!(names(content, format).unwrap(), expected, "{content:?}");
    }
    assert_says(&names("a,A\n", "").unwrap_err().message, "t.csv, line 1: ", "twice");
    assert_says(&names("a,b;c\n1,2;3\n", "").unwrap_err().message, "t.csv, line 1: ", "`delimiter`");
    assert_says(&names("", "").unwrap_err().message, "t.csv, line 1: ", "`columns`");
}

#[test]
fn an_empty_file_has_no_rows() {
    for content in ["", "\u{feff}", "\r\n\r\n", ",,\n", "id,v", &"\n".repeat(5000)] {
        assert_eq!(rows(content, "", PAIR), [""; 0]);
    }
}

#[test]
fn fixed_widths_count_characters() {
    let fixed = r#""widths": [3, 5], "header": false"#;
    assert_eq!(rows("001Zoë  \n  2 \"Bo\n\n003\n", fixed, PAIR), ["1|Zoë", "2|\"Bo", "3|NULL"]);
    assert_eq!(rows("v    id \nZoë  001\n", r#""widths": [5, 3]"#, PAIR), ["1|Zoë"]);
    assert_eq!(rows("001Zoë  002Bo   \n", &format!(r#"{fixed}, "row_delimiter": """#), PAIR), ["1|Zoë", "2|Bo"]);
    for ragged in ["[3]", "[3, 0]"] {
        assert_eq!(
            rows("001as long as it likes\n", &format!(r#""widths": {ragged}, "header": false"#), PAIR),
            ["1|as long as it likes"]
        );
    }
    insta::assert_snapshot!(load("00\n002Bartholomew\n", fixed, PAIR).faults.join("\n"), @r"
    t.csv, line 1: the row ends within field 1 of 2; check `widths` in `format`
    t.csv, line 2: the row has text after field 2, its last; check `widths` in `format`
    ");
}

#[test]
fn a_proof_anywhere_holds_for_the_whole_file() {
    for between in [0, 100_000] {
        let content = format!("d;n\n03/04/2021;1.234\n{}25/04/2021;0,5\n", "2021-01-01;1\n".repeat(between));
        let loaded = rows(content, "", "d date; n float");
        assert_eq!([&loaded[0], &loaded[between + 1]], ["2021-04-03|1234", "2021-04-25|0.5"]);
    }
    assert_eq!(rows("a;b\n1.234;1,234\n", "", "a float; b int"), ["1.234|1234"]);
    assert_eq!(rows("a;b\n03/04/2021;04/25/2021\n", "", "a date; b date"), ["2021-03-04|2021-04-25"]);
}

#[test]
fn an_unproved_date_order_fails_the_load() {
    let content = "d\n2021-01-01\n03/04/2021\n";
    assert_says(&refusal(content, "", "d date"), "t.csv, line 3: column `d`: `03/04/2021`", "`date_order`");
    assert_eq!(rows(content, r#""date_order": "dmy""#, "d date"), ["2021-01-01", "2021-04-03"]);
}

#[test]
fn a_stray_value_does_not_decide_for_the_rest() {
    let loaded = load(format!("d;n\n04/25/2021;1,5\n03/04/2021;1.234\n{}", "25/04/2021;2.5\n".repeat(3)), "", "d date; n float");
    assert_eq!(loaded.rows[..3], ["NULL|NULL", "2021-04-03|1.234", "2021-04-25|2.5"]);
    assert_says(&loaded.faults[0], "t.csv, line 2, column `d`", "`date_order`");
    assert_says(&loaded.faults[1], "t.csv, line 2, column `n`", "`decimal`");
    assert_eq!(load("a;b\n1,5;1.234\n", "", "a int; b float").rows, ["NULL|1.234"]);
    assert_says(&refusal("d\n04/25/2021\n03/04/2021\n25/04/2021\n", "", "d date"), "t.csv, line 3: ", "on lines 2 and 4");
    assert_says(&refusal("n\n1,5\n1.234\n2.5\n", "", "n float"), "t.csv, line 3: ", "`decimal`");
}

#[test]
fn a_large_file_keeps_its_order_its_lines_and_its_long_rows() {
    let value = |id: usize| if id % 20_000 == 7 { "é\"".repeat(200_000) } else { format!("é\r\n{id}") };
    let content: String = (0..60_000).map(|id| format!("{id},\"{}\"\r\n", value(id).replace('"', "\"\""))).collect();
    let loaded = load(utf16(&format!("\u{feff}id,v\r\n{content}"), u16::to_le_bytes), "", PAIR);
    assert!(loaded.rows.into_iter().eq((0..60_000).map(|id| format!("{id}|{}", value(id)))));
    assert_eq!(loaded.lines.last(), Some(&(2 * 60_000 - 3)));
}

#[test]
fn an_error_of_the_taker_stops_the_reading() {
    let (content, mut batches) = (format!("id,v\n{}", "1,abc\n".repeat(500_000)), 0);
    let mut refuse = |_| {
        batches += 1;
        Err(Error::failed("full"))
    };
    let result = with_file("t.csv", content, "", |file| file.read(&fields(PAIR), false, &mut refuse));
    assert_eq!((result.unwrap_err().message.as_str(), batches), ("full", 1));
}

#[test]
fn past_a_limit_a_file_is_refused() {
    assert_says(&refusal(format!("id,v\n1,a\n{}\n", ",".repeat(40_000)), "", PAIR), "t.csv, line 3: ", "32768 columns");
    assert_says(&refusal(format!("id,v\n1,\"{}", "x".repeat(65 << 20)), "", PAIR), "t.csv, line 2: ", "within 64 MB");
}
