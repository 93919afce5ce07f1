//! Connections, commands, readers and adapters, over a host whose database is SQLite.

use std::any::Any;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use bimlc::diagnostic::Span;
use bimlc::script::library::plain_text;
use bimlc::script::{Access, Class, Host, Outcome, Rows, Value};
use rusqlite::types::Value as Stored;

use super::{CSharp, Language, TestHost, VisualBasic, expand};

const PARTS: &str = "CREATE TABLE parts (id INT, name TEXT); INSERT INTO parts VALUES (1, 'bolt'), (2, NULL), (3, 'nut')";

struct Shop(TestHost);

impl Host for Shop {
    fn query(&self, connection_string: &str, sql: &str, parameters: &[(Rc<str>, Value)]) -> Outcome<Rc<Rows>> {
        assert_eq!(connection_string, "Database=Shop");
        let database = rusqlite::Connection::open_in_memory().unwrap();
        database.execute_batch(PARTS).unwrap();
        let mut statement = database.prepare(sql).unwrap();
        for (position, (name, value)) in parameters.iter().enumerate() {
            let index = if name.is_empty() { position + 1 } else { statement.parameter_index(name).unwrap().unwrap() };
            statement.raw_bind_parameter(index, &*plain_text(value)).unwrap();
        }
        let kind = |name: &str| if name.ends_with("id") { "Int32" } else { "String" };
        let columns: Vec<_> = statement.column_names().map(|name| (name.into(), kind(name))).collect();
        let cell = |stored| match stored {
            Stored::Integer(number) => Value::Int(number as i32),
            Stored::Text(text) => text.into(),
            _ => Value::DbNull,
        };
        let rows = statement.raw_query().mapped(|row| (0..columns.len()).map(|index| row.get(index).map(cell)).collect());
        Ok(Rc::new(Rows { rows: rows.map(Result::unwrap).collect(), columns }))
    }

    fn classes(&self) -> &'static [&'static Class] {
        self.0.classes()
    }

    fn is_template(&self) -> bool {
        true
    }

    fn path(&self, written: &str, access: Access, place: Span) -> Outcome<PathBuf> {
        self.0.path(written, access, place)
    }

    fn shown_path(&self, path: &Path) -> String {
        self.0.shown_path(path)
    }

    fn log(&self, _: &str) {}

    fn serve(&self, request: &mut dyn Any) -> Outcome<()> {
        self.0.serve(request)
    }
}

/// What the statements print, or their error's message.
fn run(language: Language, statements: &str) -> String {
    expand(&Shop(TestHost::default()), language, &format!("<# {statements}\n#>"))
        .map_or_else(|stop| stop.0.message, |done| done.text)
}

#[test]
fn a_reader_gives_each_row_of_a_command_with_parameters() {
    let source = r#"
        using (var connection = new SqlConnection("Database=Shop")) {
            connection.Open();
            var command = connection.CreateCommand();
            command.CommandText = "SELECT id, name FROM parts WHERE id > @low AND id <= @high";
            command.Parameters.Add("@high", SqlDbType.Int).Value = "3";
            command.Parameters.AddWithValue("low", 1);
            using (SqlDataReader reader = command.ExecuteReader())
                while (reader.Read()) Write(reader.GetInt32(0) + (reader.IsDBNull(1) ? "-" : (string)reader["NAME"]));
            Write(command.ExecuteScalar() + connection.Database + connection.State);
        }"#;
    assert_eq!(run(CSharp, source), "2-3nut2ShopOpen");
}

#[test]
fn an_adapter_appends_to_its_table_and_numbers_columns_of_one_name() {
    let source = r#"
        var adapter = new System.Data.OleDb.OleDbDataAdapter("SELECT id, name, id FROM parts WHERE id <> ?", "Database=Shop");
        adapter.SelectCommand.Parameters.AddWithValue("any", 2);
        var set = new DataSet();
        Write(adapter.Fill(set) + adapter.Fill(set.Tables["Table"]));
        foreach (DataRow row in set.Tables[0].Rows) Write($"{row["name"]}{row["id1"]}");"#;
    assert_eq!(run(CSharp, source), "4bolt1nut3bolt1nut3");
}

#[test]
fn visual_basic_loads_a_table_and_indexes_its_rows() {
    let source = r#"
        Dim connection As New OdbcConnection("Database=Shop")
        connection.Open
        Dim table As New DataTable
        table.Load(New OdbcCommand("SELECT * FROM parts", connection).ExecuteReader)
        Dim names = (From row In table.AsEnumerable Where Not row.IsNull(1) Order By row("id") Descending Select row!name).ToList
        Write(table.Rows(0)("name") & names(0) & names.Count & table.Select("id > 1").Count & table.Rows(2).Item("id"))"#;
    assert_eq!(run(VisualBasic, source), "boltnut223");
}

#[test]
fn a_command_that_is_misused_or_would_write_is_refused() {
    let start = r#"var c = new SqlConnection("Database=Shop"); var command = new SqlCommand("SELECT NULL", c);"#;
    for (statements, message) in [
        ("command.ExecuteReader();", "ExecuteReader requires an open and available Connection"),
        ("c.Open(); command.ExecuteReader().GetValue(0);", "Invalid attempt to read when no data is present."),
        ("c.Open(); var reader = command.ExecuteReader(); reader.Read(); reader.GetString(0);", "Data is Null."),
        ("c.Open(); command.ExecuteNonQuery();", "bimlc does not implement `SqlCommand.ExecuteNonQuery`"),
        ("c.Open(); c.BeginTransaction();", "bimlc does not implement `SqlConnection.BeginTransaction`"),
    ] {
        let outcome = run(CSharp, &format!("{start}{statements}"));
        assert!(outcome.starts_with(message), "{statements} gave {outcome}");
    }
}
