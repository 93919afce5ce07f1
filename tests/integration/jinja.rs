//! minijinja in metadata, and what every kind of template shares.

use std::fs;

use bimlc::compile::{self, Options};
use bimlc::diagnostic::Report;
use bimlc::lock::LockCatalog;
use proptest::prelude::*;

use crate::support::{Project, seeded, tree};

const CONNECTION: &str = "connections: { warehouse: 'sqlite:w.db' }\n";

fn project(files: &[(&str, &str)]) -> Project {
    let project = Project::empty();
    files.iter().for_each(|(name, text)| project.write(name, text));
    project
}

fn package_named(code: &str) -> String {
    format!("<Biml>\n<Packages><Package Name=\"{code}\" /></Packages>\n</Biml>")
}

fn expanded(project: &Project, name: &str) -> String {
    fs::read_to_string(project.root.path().join("output/expanded").join(name)).unwrap()
}

/// The URL of each connection, with `--set v=VALUE`.
fn urls(project: &Project, value: &str) -> Vec<String> {
    let (options, mut report) = (Options { values: vec![("v".into(), value.into())], ..Options::default() }, Report::default());
    let parsed =
        compile::parse(&compile::Project::open(&project.path("")).unwrap(), &options, &mut None::<LockCatalog>, &mut report);
    assert!(!report.has_errors(), "{}", report.render(false));
    let connections = parsed.documents.iter().flat_map(|document| document.nodes("Connections"));
    connections.map(|node| node.text("Url").unwrap_or("(none)").into()).collect()
}

fn awkward_text() -> impl Strategy<Value = String> {
    let pieces = [
        " ", "\n", "\r", "\t", ": ", " #", "- ", "\"", "'", "\\", "]]", ">", "<a>", "&amp;", "{{", "}", "[", ",", "null", "~",
        "*", "|", "é", "a", "b c", "---",
    ];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..5).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn a_printed_value_is_itself_in_every_style_of_yaml(value in awkward_text()) {
        let template = "{% macro m(x) %}<{{ x }}>{% endmacro %}
connections:
  a: { url: {{ params.v }} } # {{ params.v }}
  b:
    url: x{{ params.v }}y
  c: { url: 'it''s {{ params.v }}' }
  d: { url: \"\\t{{ params.v }}\" } # c
  e:
    url: |
      {{ params.v }}
        and {{ params.v }}

  f:
    url: >-
      one {{ params.v }}
      two
  g: { url: {{ m(params.v) }} }
  h: {{ { 'url': params.v } }}
  i:
    url: \"one
      {{ params.v }}\"
";
        let v = &value;
        let wanted = [v.clone(), format!("x{v}y"), format!("it's {v}"), format!("\t{v}"), format!("{v}\n  and {v}\n"), format!("one {v} two"), format!("<{v}>"), v.clone(), format!("one {v}")];
        prop_assert_eq!(urls(&project(&[("a.yaml", template)]), v), wanted);
    }

    #[test]
    fn a_printed_value_is_itself_everywhere_in_xml(value in awkward_text()) {
        let template = r#"<Biml><!-- {{ params.v }} --><Packages><Package Name="p"><Variables>
            <Variable Name="a" DataType="String">({{ params.v }})</Variable>
            <Variable Name="b" DataType="String"><![CDATA[({{ params.v }}>{{ params.v }}]]>)</Variable>
            <Variable Name='({{ params.v }})' DataType="String" />
        </Variables></Package></Packages></Biml>"#;
        let project = project(&[("a.biml", template)]);
        let (options, mut report) = (Options { values: vec![("v".into(), value.clone())], ..Options::default() }, Report::default());
        let parsed = compile::parse(&compile::Project::open(&project.path("")).unwrap(), &options, &mut None::<LockCatalog>, &mut report);
        prop_assert!(!report.has_errors(), "{}", report.render(false));
        let variables: Vec<_> = parsed.documents[0].nodes("Packages").iter().flat_map(|package| package.nodes("Variables")).collect();
        let found = [variables[0].text("Value").unwrap(), variables[1].text("Value").unwrap(), &variables[2].name];
        prop_assert_eq!(found, [format!("({value})"), format!("({value}>{value})"), format!("({value})")]);
    }
}

#[test]
fn filters_work_on_what_a_macro_printed() {
    let template = "{% macro m(x) %} raw_{{ x }} {% endmacro %}connections: { a: { url: {{ m(params.v) | trim | upper }} } }";
    assert_eq!(urls(&project(&[("a.yaml", template)]), "it's: a"), ["RAW_IT'S: A"]);
}

#[test]
fn data_files_keep_their_values() {
    let template = "{% set y, j, c = read('Lists\\\\_A.yaml'), read('lists/b.json'), read('lists/c.csv') %}
connections: { a: { url: '{{ y.code }} {{ y.version }} {{ y.n + 1 }} {{ y.on }} {{ j }} {{ c[0].note }} {{ c | length }}' } }";
    let data = [
        ("lists/_a.yaml", "{ code: 007, version: 1.10, n: 2, on: true }"),
        ("lists/b.json", r#"{ "z": [1, null], "a": "x" }"#),
        ("lists/c.csv", "\u{feff}id,note\r\n1,\"a, \"\"b\"\"\"\r\n2,\r\n"),
    ];
    let found = urls(&project(&[&[("a.yaml", template)], &data[..]].concat()), "");
    assert_eq!(found, [r#"007 1.10 3 true {"z":[1,null],"a":"x"} a, "b" 2"#]);
}

#[test]
fn the_marks_of_templates_can_be_written_as_text() {
    let xml = r#"<Biml><Connections><DatabaseConnection Name="x" Url="{&#123; {&#37; &lt;#" /></Connections></Biml>"#;
    let escaped = r#"connections: { a: { url: "{\u007b {\u0025 <\u0023" } }"#;
    let raw = "connections: { b: { url: '{% raw %}{{ {%{% endraw %} {{ '<' }}#' } }";
    assert_eq!(urls(&project(&[("a.biml", xml), ("b.yaml", escaped), ("c.yaml", raw)]), ""), ["{{ {% <#"; 3]);
}

#[test]
fn an_error_is_at_the_line_that_the_user_wrote() {
    let column =
        "{% macro column(name, kind) %}\n<Column Name=\"{{ name }}\" DataType=\"{{ kind }}\"\n  MISTAKE />{% endmacro %}";
    let tables = "{% from 'parts/_m.biml' import column %}<Biml><Tables>\n{% for n in range(3) %}<Table Name=\"t{{ n }}\" ConnectionName=\"warehouse\"><Columns>\n\
        {{ column('a & b', 'KIND') }}\n</Columns></Table>{% endfor %}</Tables></Biml>";
    for (mistake, kind, naming) in [
        ("Lenght=\"5\"", "String", ["_m.biml:3:3", "Lenght"]),
        ("Length=\"{{ size }}\"", "String", ["_m.biml:3:", "size"]),
        ("{{ read('gone.csv') }}", "String", ["_m.biml:3:", "gone.csv"]),
        ("{% if %}", "String", ["_m.biml:3:", "not a valid template"]),
        ("{{ [size] }}", "String", ["_m.biml:3:", "undefined"]),
        ("{{ read('rows.csv') }}", "String", ["rows.csv:3:", "3 fields"]),
        ("", "Strnig", ["t.biml:3:", "Strnig"]),
    ] {
        let (column, tables) = (column.replace("MISTAKE", mistake), tables.replace("KIND", kind));
        let files = [
            ("c.yaml", CONNECTION),
            ("parts/_m.biml", &column),
            ("parts/rows.csv", "a,b\r\n1,2\r\n1,2,3\r\n"),
            ("t.biml", &tables),
        ];
        project(&files).fails(2, &["check"], &naming);
    }
}

#[test]
fn an_included_file_is_not_compiled_by_itself_but_a_cycle_is_reported() {
    let main = "connections:\n{% include 'url' ~ '.yaml' %}\n{% if env == 'prod' %}{% include 'other.yaml' %}{% endif %}";
    let project = project(&[("main.yaml", main), ("url.yaml", "  w: sqlite:{{ 1 }}.db"), ("other.yaml", "  x: sqlite:x.db")]);
    project.ok(&["check"]);
    project.write("a.yaml", "{% include 'b.yaml' %}");
    project.write("b.yaml", "{% include 'a.yaml' %}");
    project.fails(2, &["check"], &["limit", "a.yaml:1:"]);
}

#[test]
fn a_name_that_a_template_reads_may_be_set_and_no_other() {
    let template =
        package_named("{{ env | default('dev') }}{% if env == 'prod' %}{{ params.late }}{% endif %}{{ params['a.b'] }}");
    let project = project(&[("a.biml", &template)]);
    project.ok(&["build", "--set", "a.b=1", "--set", "late=2"]);
    assert_eq!(expanded(&project, "a.biml"), package_named("dev1"));
    project.fails(2, &["check", "--set", "a.b=1", "--set", "lat=2"], &["`lat`"]);
    project.fails(2, &["check"], &["a.biml:2:", "--set"]);
}

#[test]
fn a_template_cannot_leave_the_project() {
    let project = project(&[]);
    fs::write(project.root.path().join("private.yaml"), "quince").unwrap();
    for code in ["{% include '../private.yaml' %}", "{{ read('parts/../../Private.yaml') }}", "{% import 'C:\\\\x.yaml' as x %}"]
    {
        project.write("a.biml", package_named(code));
        assert!(!project.fails(2, &["check"], &["a.biml:2:", "outside the project"]).contains("quince"));
    }
}

#[test]
fn a_runaway_template_is_stopped() {
    for code in ["{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", "{{ ('x' * 1000) | replace('x', 'y' * 1000000) }}"] {
        project(&[("a.biml", &package_named(code))]).fails(2, &["check"], &["limit", "a.biml:2:"]);
    }
}

#[test]
fn the_expanded_files_hold_no_password_and_are_valid_metadata() {
    let yaml = "# was Password=hunter0
connections:
  a: postgres://etl:{{ params.word }}@db/x # first
packages:
  p:
    parameters:
      Key: { data_type: string, is_sensitive: true, value: hunter2 }
";
    let xml = r#"<Biml><Connections><OleDbConnection Name="{{ 'b' }}" ConnectionString="Data Source=s;Password={{ params.word }}" /></Connections>
<Packages><Package Name="q" PackagePassword="hunter3"><Parameters>
<Parameter Name="Key" DataType="String" IsSensitive="true">hunter4&amp;hunter5</Parameter></Parameters></Package></Packages></Biml>"#;
    let first = project(&[("a.yaml", yaml), ("sub/b.biml", xml)]);
    first.ok(&["build", "--set", "word=hunter<1>&'x"]);
    for (name, text) in tree(&first.root.path().join("output")) {
        assert!(!text.contains("hunter"), "{name}:\n{text}");
    }
    assert!(expanded(&first, "a.yaml").contains("  a: \"postgres://etl:***@db/x\" # first\n"));
    project(&[("a.yaml", &expanded(&first, "a.yaml")), ("b.biml", &expanded(&first, "sub/b.biml"))]).ok(&["check"]);
}

#[test]
fn a_projects_templates_replace_the_built_in_sql() {
    let project = project(&[("c.yaml", CONNECTION)]);
    project.table("file: t.csv, columns: { id: int }");
    for (name, built_in) in [
        ("sqlite/table.sql", include_str!("../../templates/sqlite/table.sql")),
        ("common/load.sql", include_str!("../../templates/common/load.sql")),
    ] {
        project.write(&format!("templates/{name}"), format!("-- our {name}\n{built_in}"));
    }
    project.ok(&["build"]);
    let output = tree(&project.root.path().join("output"));
    assert!(output["ddl/warehouse/create.sql"].contains("-- our sqlite/table.sql"));
    assert!(output["load/s.t/load.sql"].contains("-- our common/load.sql"));
}

#[test]
fn a_value_that_is_too_deep_is_not_printed() {
    for making in ["{% for i in range(600) %}{% set ns.x = [ns.x] %}{% endfor %}", "{% set ns.x = ns %}"] {
        let code = ["{% set ns = namespace(x=1) %}", making, "{{ ns.x }}"].concat();
        project(&[("a.biml", &package_named(&code))]).fails(2, &["check"], &["limit", "a.biml:2:", "500 deep"]);
    }
}

#[test]
fn includes_and_macros_nest_as_deep_as_the_manual_says() {
    let project = project(&[("_i.biml", "{% if n > 1 %}{% set n = n - 1 %}{% include '_i.biml' %}{% endif %}")]);
    let including = "p{% set n = DEPTH %}{% include '_i.biml' %}";
    let calling = "p{% macro m(n) %}{% if n > 1 %}{{ m(n - 1) }}{% endif %}{% endmacro %}{{ m(DEPTH) }}";
    for (code, allowed, refused) in [(including, "45", "55"), (calling, "80", "90")] {
        project.write("a.biml", package_named(&code.replace("DEPTH", allowed)));
        project.ok(&["check"]);
        project.write("a.biml", package_named(&code.replace("DEPTH", refused)));
        project.fails(2, &["check"], &["limit", "nest too deep"]);
    }
}
