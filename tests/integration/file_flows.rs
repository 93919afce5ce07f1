//! Packages that take flat files through the blocking components, run by the binary.

use std::fs;

use crate::support::{Finished, Project};

/// A package whose flow has these components. `A`, `B` and `Out` are files of a text `Key` and a whole number `N`.
fn project(transformations: &str) -> Project {
    let project = Project::empty();
    project.write(
        "p.biml",
        format!(
            r#"<Biml xmlns="http://schemas.varigence.com/biml.xsd">
  <Connections>
    <FlatFileConnection Name="A" FilePath="a.csv" FileFormat="Pair" />
    <FlatFileConnection Name="B" FilePath="b.csv" FileFormat="Pair" />
    <FlatFileConnection Name="Out" FilePath="out.csv" FileFormat="Pair" />
    <FlatFileConnection Name="Report" FilePath="report.txt" FileFormat="Ragged" />
  </Connections>
  <FileFormats>
    <FlatFileFormat Name="Pair" IsUnicode="false" CodePage="65001"><Columns>
      <Column Name="Key" DataType="String" Length="9" Delimiter="Comma" /><Column Name="N" Delimiter="LF" />
    </Columns></FlatFileFormat>
    <FlatFileFormat Name="Ragged" IsUnicode="false" CodePage="1252" FlatFileType="RaggedRight" ColumnNamesInFirstDataRow="true"><Columns>
      <Column Name="Key" DataType="String" Length="4" /><Column Name="N" />
    </Columns></FlatFileFormat>
  </FileFormats>
  <Packages><Package Name="p"><Tasks><Dataflow Name="Flow">
    <Transformations>{transformations}</Transformations>
  </Dataflow></Tasks></Package></Packages>
</Biml>"#
        ),
    );
    project
}

const READ: &str = r#"<FlatFileSource Name="A" ConnectionName="A" />"#;
const WRITE: &str = r#"<FlatFileDestination Name="Write" ConnectionName="Out" />"#;
const SORT: &str = r#"<Sort Name="Sort"><Columns><Column SourceColumn="Key" Sort="true" /></Columns></Sort>"#;

fn run_within(project: &Project, megabytes: &str) -> Finished {
    project.command(&["run"]).env("BIMLC_MEMORY_MB", megabytes).output().unwrap().into()
}

fn output(project: &Project) -> String {
    let finished = run_within(project, "1");
    assert_eq!(finished.status, 0, "{}{}", finished.stdout, finished.stderr);
    fs::read_to_string(project.path("out.csv")).unwrap()
}

#[test]
fn a_file_larger_than_the_memory_budget_is_sorted() {
    let project = project(&[READ, SORT, WRITE].concat());
    let mut lines: Vec<String> = (0..40_000).map(|n| format!("{:04},{n}\n", n * 7919 % 5000)).collect();
    project.write("a.csv", lines.concat());
    lines.sort_by(|a, b| a[..4].cmp(&b[..4]));
    assert!(output(&project) == lines.concat());
    let refused = run_within(&project, "plenty");
    assert!(refused.status != 0 && (refused.stdout + &refused.stderr).contains("BIMLC_MEMORY_MB is `plenty`"));
}

#[test]
fn a_join_is_right_though_its_sources_falsely_claim_an_order() {
    let claim = |name, other| {
        format!(
            r#"<FlatFileSource Name="{name}" ConnectionName="{name}"><Columns>
                 <Column SourceColumn="Key" SortKeyPosition="1" /><Column SourceColumn="N" TargetColumn="{other}" />
               </Columns></FlatFileSource>"#
        )
    };
    let join = r#"<MergeJoin Name="Join" JoinType="LeftOuterJoin">
        <LeftInputPath OutputPathName="A.Output" /><RightInputPath OutputPathName="B.Output" />
        <JoinKeys><JoinKey LeftColumn="Key" RightColumn="Key" /></JoinKeys>
      </MergeJoin>"#;
    let project = project(&[&claim("A", "Other"), &claim("B", "N"), join, WRITE].concat());
    project.write("a.csv", "c,0\na,0\nb,0\n");
    project.write("b.csv", "c,3\nd,4\na,1\nc,33\n");
    assert_eq!(output(&project), "a,1\nb,\nc,3\nc,33\n");
}

#[test]
fn a_join_compares_as_its_inputs_are_sorted() {
    let sorted = |name| {
        format!(
            r#"<FlatFileSource Name="{name}" ConnectionName="{name}" /><Sort Name="Sort {name}"><Columns>
                 <Column SourceColumn="Key" Sort="true" SortOrder="Desc">
                   <ComparisonFlags><ComparisonFlag>IgnoreCase</ComparisonFlag></ComparisonFlags>
                 </Column>
               </Columns></Sort>"#
        )
    };
    for (component, expected) in [("MergeJoin", "B,2\na,1\n"), ("Merge", "c,5\nB,2\nb,4\na,1\nA,3\n")] {
        let inputs = r#"<LeftInputPath OutputPathName="Sort A.Output" /><RightInputPath OutputPathName="Sort B.Output" />"#;
        let project =
            project(&format!(r#"{}{}<{component} Name="Both">{inputs}</{component}>{WRITE}"#, sorted("A"), sorted("B")));
        project.write("a.csv", "a,1\nB,2\n");
        project.write("b.csv", "A,3\nb,4\nc,5\n");
        assert_eq!(output(&project), expected);
    }
}

#[test]
fn totals_go_to_a_ragged_file_unless_one_is_too_wide() {
    let total = r#"<Aggregate Name="Total"><OutputPaths><OutputPath Name="Keys"><Columns>
        <Column SourceColumn="Key" Operation="GroupBy" /><Column SourceColumn="N" Operation="Sum" />
      </Columns></OutputPath></OutputPaths></Aggregate>
      <FlatFileDestination Name="Write" ConnectionName="Report"><InputPath OutputPathName="Total.Keys" /></FlatFileDestination>"#;
    let project = project(&[READ, total].concat());
    project.write("a.csv", "é,1\nb,2\r\né,3");
    project.ok(&["run"]);
    let report = b"Key N\r\nb   2\r\n\xe9   4\r\n";
    assert_eq!(fs::read(project.path("report.txt")).unwrap(), report);
    project.write("a.csv", "a,1\nlonger,2\n");
    project.fails(1, &["run"], &["Write", "`Key`", "`longer`"]);
    assert_eq!(fs::read(project.path("report.txt")).unwrap(), report);
}

#[test]
fn a_bad_value_names_its_line_unless_its_column_is_not_used() {
    let using = project(&[READ, WRITE].concat());
    using.write("a.csv", "a,1\nb,x\n");
    using.fails(1, &["run"], &["a.csv, line 2, column `N`: `x`"]);
    assert!(!using.path("out.csv").exists());
    let read = r#"<FlatFileSource Name="A" ConnectionName="A"><Columns><Column SourceColumn="N" IsUsed="false" /></Columns></FlatFileSource>"#;
    let ignoring = project(&[read, WRITE].concat());
    ignoring.write("a.csv", "a,1\nb,x\n");
    assert_eq!(output(&ignoring), "a,\nb,\n");
}
