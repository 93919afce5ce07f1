//! Data flows, through the binary.

mod components;
mod destinations;
mod exported;
mod lookups;
mod reshaping;
mod transactions;

use crate::support::{Database, Project};

/// Reads `in.csv`, whose columns are `id int`, `code nvarchar(5)` and `amount int`.
const READ: &str = "Read: { type: flat_file_source, connection: In, retain_nulls: true }";
const WRITE: &str = "Write: { type: ole_db_destination, connection: DW, table: target }";
const REDIRECT: &str = "error_handling: { on_error: RedirectRow, on_truncation: RedirectRow }";

const CONNECTIONS: &str = r#"<Biml>
  <Connections>
    <OleDbConnection Name="DW" ConnectionString="Data Source=127.0.0.1,1;Initial Catalog=DW" />
    <OleDbConnection Name="Kept" ConnectionString="Data Source=127.0.0.1,1;Initial Catalog=DW" RetainSameConnection="true" />
    <FlatFileConnection Name="In" FilePath="in.csv" FileFormat="Plain" />
    <FlatFileConnection Name="Out" FilePath="out.csv" FileFormat="Plain" />
    <CacheConnection Name="Memory" RawFileFormatName="Pair" />
    <ExcelConnection Name="Book" ConnectionString="Data Source=book.xlsx" />
  </Connections>
  <FileFormats>
    <FlatFileFormat Name="Plain" IsUnicode="false" CodePage="65001" ColumnNamesInFirstDataRow="false">
      <Columns>
        <Column Name="id" DataType="Int32" Delimiter="Comma" />
        <Column Name="code" DataType="String" Length="5" Delimiter="Comma" />
        <Column Name="amount" DataType="Int32" Delimiter="LF" />
      </Columns>
    </FlatFileFormat>
    <RawFileFormat Name="Pair"><Columns><Column Name="k" IndexPosition="1" /><Column Name="amount" /></Columns></RawFileFormat>
  </FileFormats>
</Biml>"#;

const DECLARATIONS: &str = "
connections:
  Side: sqlite:side.db
packages:
  p:
    constraint_mode: linear
    variables:
      N: { data_type: Int32, value: 2 }
      Rows: { data_type: Object }
    tasks:
";

/// A package on a database, which its connections `DW` and `Kept` both lead to.
struct Flow<'d> {
    project: Project,
    database: &'d Database,
}

/// A data-flow task of components in YAML's flow style.
fn task(components: &[&str]) -> String {
    format!("Load: {{ type: dataflow, transformations: {{ {} }} }}", components.join(", "))
}

impl<'d> Flow<'d> {
    fn new(database: &'d Database, tables: &str, input: &str) -> Self {
        database.execute(tables);
        let project = Project::empty();
        project.write("connections.biml", CONNECTIONS);
        project.write("in.csv", input);
        Self { project, database }
    }

    /// Returns what the run printed, or its errors if it is to fail `naming` something.
    #[track_caller]
    fn run_tasks(&self, tasks: &[&str], flags: &[&str], naming: &[&str]) -> String {
        self.project.write("p.yaml", format!("{DECLARATIONS}      {}\n", tasks.join("\n      ")));
        let [plain, kept] = ["DW", "Kept"].map(|name| format!("{name}={}", self.database.url));
        let arguments = [&["run", "--connection", &plain, "--connection", &kept], flags].concat();
        if naming.is_empty() { self.project.ok(&arguments) } else { self.project.fails(1, &arguments, naming) }
    }

    #[track_caller]
    fn ok(&self, components: &[&str]) {
        self.run_tasks(&[&task(components)], &[], &[]);
    }

    #[track_caller]
    fn fails(&self, components: &[&str], naming: &[&str]) {
        self.run_tasks(&[&task(components)], &[], naming);
    }

    /// A table's rows, which it then loses.
    #[track_caller]
    fn take(&self, table: &str) -> Vec<String> {
        let rows = self.database.rows(&format!("SELECT * FROM {table}"));
        self.database.execute(&format!("DELETE FROM {table}"));
        rows
    }
}

/// A destination for one output.
fn write(output: &str, table: &str) -> String {
    format!("To {table}: {{ type: ole_db_destination, connection: DW, table: {table}, input: {output} }}")
}

/// Enough sound rows for many batches.
fn many_rows(count: u32) -> String {
    (1..=count).map(|id| format!("{id},a,1\n")).collect()
}
