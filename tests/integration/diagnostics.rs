//! What a user writes, beside what `bimlc check` says of it.

use insta::assert_snapshot;

use crate::support::Project;

fn project(name: &str, text: impl AsRef<[u8]>) -> Project {
    let project = Project::empty();
    project.write("connections.yaml", "connections:\n  warehouse: sqlite:warehouse.db\n");
    project.write(name, text);
    project
}

#[track_caller]
fn errors(name: &str, text: impl AsRef<[u8]>) -> String {
    project(name, text).fails(2, &["check"], &[]).replace("metadata\\", "metadata/")
}

const THREE_MISTAKES: &str = "\
sources:
  sales:
    target: warehose
    tables:
      orders:
        file: orders.csv
        lod: merge
        columns:
          id: integr
";

#[test]
fn every_mistake_is_shown_in_one_pass_with_the_near_name() {
    assert_snapshot!(errors("s.yaml", THREE_MISTAKES));
}

#[test]
fn json_gives_each_mistakes_code_and_place() {
    let result: serde_json::Value =
        serde_json::from_str(&project("s.yaml", THREE_MISTAKES).call(&["check", "--json"]).stdout).unwrap();
    let place =
        |found: &serde_json::Value| format!("{} {} {}:{}", found["severity"], found["code"], found["line"], found["column"]);
    let places: Vec<String> = result["diagnostics"].as_array().unwrap().iter().map(place).collect();
    assert_eq!(places, [r#""error" "unknown_name" 3:13"#, r#""error" "unknown_setting" 7:9"#, r#""error" "unknown_type" 9:15"#]);
}

#[test]
fn a_file_saved_on_windows_gives_the_same_messages() {
    let text = format!("\u{feff}{}", THREE_MISTAKES.replace('\n', "\r\n"));
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!([errors("s.yaml", text), errors("s.yaml", utf16)], [(); 2].map(|()| errors("s.yaml", THREE_MISTAKES)));
}

#[test]
fn settings_that_do_not_go_together_are_explained() {
    let text = "\
sources:
  sales:
    target: warehouse
    columns: { id: int, at: datetime2 }
    tables:
      a: { file: a.csv, load: merge }
      b: { file: b.csv, key: [idd] }
      c: { file: c.csv, load: append, watermark: at }
      d: { file: d.csv, columns: { at: timestamp } }
";
    assert_snapshot!(errors("s.yaml", text));
}

#[test]
fn a_comma_that_splits_a_type_is_one_error() {
    let text = "sources:\n  s:\n    target: warehouse\n    tables:\n      t: { file: t.csv, columns: { price: decimal(9,2) } }\n";
    assert_snapshot!(errors("s.yaml", text));
}

#[test]
fn views_that_read_each_other_are_named() {
    let text =
        "views:\n  a: { connection: warehouse, sql: SELECT * FROM b }\n  b: { connection: warehouse, sql: SELECT * FROM a }\n";
    assert_snapshot!(errors("v.yaml", text));
}

#[test]
fn a_quoted_line_hides_its_password() {
    let text = "connections:\n  erp: { url: \"sqlserver://etl:hunter2x@db/erp\", retrys: 3 }\n";
    assert_snapshot!(errors("erp.yaml", text));
}

#[test]
fn a_file_that_does_not_parse_raises_no_errors_about_what_it_declares() {
    let project = project("connections.yaml", "connections:\n  warehouse: \"sqlite:warehouse.db\n");
    project.table("file: t.csv, columns: { id: int }");
    assert_snapshot!(project.fails(2, &["check"], &[]).replace("metadata\\", "metadata/"));
}

#[test]
fn biml_tells_a_slip_from_what_is_not_implemented() {
    let text = r#"<Biml xmlns="http://schemas.varigence.com/biml.xsd">
  <Databases><Database Name="DW" ConnectionName="warehouse" /></Databases>
  <Schemas><Schema Name="stg" DatabaseName="DW" /></Schemas>
  <Tables>
    <Table Name="Orders" SchemaName="DW.stg">
      <Columns>
        <Column Name="Id" DataType="Int33" />
        <Column Name="Note" DataType="String" Lenght="20" />
      </Columns>
    </Table>
    <Table Name="Lines" SchemaName="DW.stag"><Columns><Column Name="Id" /></Columns></Table>
  </Tables>
  <Cubes />
</Biml>"#;
    assert_snapshot!(errors("t.biml", text));
}

#[test]
fn a_source_in_xml_is_told_of_in_xmls_words() {
    let text = r#"<Biml>
  <Sources>
    <Source Name="sales" TargetConnectionName="warehouse">
      <Tables>
        <Table Name="a" File="a.csv" Load="Marge"><Columns><Column Name="id" Type="int" /></Columns></Table>
        <Table Name="b" File="b.csv" Key="id"><Columns><Column Name="id" Type="int" /></Columns></Table>
      </Tables>
    </Source>
  </Sources>
</Biml>"#;
    assert_snapshot!(errors("s.biml", text));
}

#[test]
fn xml_that_does_not_parse_is_placed() {
    assert_snapshot!(errors("t.biml", "<Biml>\n  <Tables>\n    <Table Name=\"a\">\n  </Tables>\n</Biml>\n"));
}

#[test]
fn any_spaces_may_stand_between_the_words_of_a_type() {
    let text = THREE_MISTAKES.replace("warehose", "warehouse").replace("lod: merge", "load: full");
    let project = project("s.yaml", text.replace("integr", "int\u{a0}not  null"));
    assert!(project.ok(&["deploy", "--dry-run"]).contains(r#""id" int NOT NULL"#));
}
