//! `bimlc suggest` prints an entry that loads the file.

use bimlc::compile::syntax::quote;
use bimlc::plan::Engine;
use proptest::prelude::*;
use proptest::sample::select;
use saphyr_parser::{Event, Parser};

use crate::support::{Project, on, seeded};

/// The suggested entry, once it has loaded the file into SQLite, and the rows that it wrote.
fn suggested(content: impl AsRef<[u8]>, flags: &[&str]) -> (String, u64) {
    let project = Project::empty();
    project.write("in/t.csv", content);
    let entry = project.ok(&[&["suggest", "metadata/in/t.csv"], flags].concat());
    let indented: String = entry.lines().map(|line| format!("    {line}\n")).collect();
    project.write("s.yaml", format!("connections:\n  w: sqlite:w.db\nsources:\n  s:\n    target: w\n{indented}"));
    (entry, project.written(&[]))
}

#[test]
fn types_come_from_every_row_and_lose_nothing() {
    let rows = "1;00501;+4930;1,5;0;25.03.2021;yes;2021-03-25 10:00:00.12;1;NULL\n".repeat(9000);
    let last = "3000000000;99999;12;1.234,25;1;01.02.2021;no;;12345678901234567890123;7\n";
    let (entry, written) = suggested(format!("id;zip;phone;Net: €;flag;day;no;at;_card;n\n{rows}{last}"), &[]);
    assert_eq!(written, 9001);
    insta::assert_snapshot!(entry, @r#"
    tables:
      t:
        file: in/t.csv
        format: { delimiter: ";", date_order: dmy, decimal: "," }
        columns:
          id: bigint
          zip: nvarchar(10)
          phone: nvarchar(10)
          "Net: €": decimal(9,2)
          flag: int
          day: date
          "no": bit
          at: datetime2(3)
          card: { type: nvarchar(50), from: _card }
          "n": nvarchar(10)  # int, if `null_values` lists NULL
    "#);
}

#[test]
fn ambiguous_dates_stay_text_until_a_flag_decides() {
    assert!(suggested("id,day\n1,03/04/2021\n", &[]).0.contains("day: nvarchar(20)  # dates, once `date_order`"));
    let (entry, written) = suggested(b"Zo\xeb\t03/04/2021\n", &["--date-order=dmy", "--encoding=1252", "--no-header"]);
    assert!(entry.contains("column2: date") && entry.contains("encoding: windows-1252") && written == 1, "{entry}");
}

#[test]
fn a_space_after_every_delimiter_is_part_of_it() {
    on(Engine::Sqlite, |database| {
        let project = Project::on(database);
        project.table("file: t.csv");
        for (rows, names) in [
            ("1, Ann\n2, \"Li, Wei\"\n3,\" Bo\"\n", ["1|Ann", "2|Li, Wei", "3| Bo"]),
            ("1, Ann\n2,Li\n3,Bo\n", ["1| Ann", "2|Li", "3|Bo"]),
        ] {
            project.write("t.csv", format!("id, name\n{rows}"));
            project.ok(&["run"]);
            assert_eq!(database.rows("SELECT id, name FROM s_t"), names);
        }
        project.write("t.csv", "id, name\n1, Ann\n");
        assert!(!project.ok(&["suggest", "metadata/t.csv"]).contains("delimiter"));
    });
}

#[test]
fn rows_that_nothing_would_load_are_rejected() {
    let (entry, written) = suggested("a,b\n1,2\nTotal\n3,4\n", &[]);
    assert!(entry.contains("on_error: reject  # 1 of 3 rows") && entry.contains("a: int") && written == 2, "{entry}");
}

#[test]
fn a_suggestion_keeps_the_values() {
    on(Engine::Sqlite, |database| {
        let project = Project::on(database);
        project.write("t.csv", "code,ip,rate,at\n12E3,192.168.100.200,1.5e-3,2021-03-25T10:00:00+01:00\n");
        let entry = project.ok(&["suggest", "metadata/t.csv"]).replace('\n', "\n    ");
        project.write("s.yaml", format!("sources:\n  s:\n    target: warehouse\n    {entry}"));
        project.ok(&["run"]);
        assert_eq!(database.rows("SELECT code, ip, rate FROM s_t"), ["12E3|192.168.100.200|0.0015"]);
        assert!(entry.contains("at: datetimeoffset(0)"), "{entry}");
    });
}

fn awkward_text() -> impl Strategy<Value = String> {
    let pieces =
        ["a", "é", "_", " ", "#", ":", "-", ",", "\"", "'", "\\", "\n", "\t", "{", "%", "<", "[", ")", "null", "1", "\u{85}"];
    prop::collection::vec(select(pieces.to_vec()), 0..5).prop_map(|pieces| pieces.concat())
}

fn column() -> impl Strategy<Value = Vec<&'static str>> {
    let families = vec![
        vec!["", "0", "-7", "007", "1,234", "1.234", "0,5", "0.25", "1e400", "2.5E-3", "99999999999", "(3)", "NaN"],
        vec!["", "03/04/2021", "25/04/2021", "4/25/2021", "1/2/21", "2021-03-25 10:00:00.1234567", "2021-03-25T10:00Z", "14:30"],
        vec![" ", "true", "N", "1", "NULL", "😀😀😀😀😀😀", "a\"b\nc"],
    ];
    select(families).prop_flat_map(|family| prop::collection::vec(select(family), 2))
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn a_scalar_reads_back_as_its_text(text in awkward_text()) {
        let yaml = format!("{0}: {0}\nb: [{0}]\n", quote::yaml(&text));
        let texts = Parser::new_from_str(&yaml).filter_map(|event| match event.unwrap().0 {
            Event::Scalar(text, ..) => Some(text.into_owned()),
            _ => None,
        });
        prop_assert_eq!(texts.collect::<Vec<_>>(), [&text, &text, "b", &text]);
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn what_it_suggests_loads_every_row(columns in prop::collection::vec((awkward_text(), column()), 1..6)) {
        let line = |cells: Vec<String>| cells.iter().map(|cell| format!(",\"{}\"", cell.replace('"', "\"\""))).collect::<String>();
        let header = line(columns.iter().enumerate().map(|(at, (name, _))| format!("{name}{at}")).collect());
        let [first, second] = [0, 1].map(|row| line(columns.iter().map(|(_, cells)| cells[row].into()).collect()));
        prop_assert_eq!(suggested(format!("id{header}\n1{first}\n2{second}\n"), &[]).1, 2);
    }
}
