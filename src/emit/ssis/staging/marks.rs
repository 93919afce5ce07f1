//! A watermark, kept in `_bimlc.state` by SQL. It may err on the early side, as reading a row again changes nothing.

use xxhash_rust::xxh3::xxh3_128;

use super::{Staging, refuse, sql_task};
use crate::emit::ssis::context::Result;
use crate::emit::ssis::variables::literal;
use crate::plan::{Binding, DatabaseInput, Deletes, Engine, SqlResults, Task};
use crate::sql::{dialect, find_step, own_table, scan, step};
use crate::types::time::DAY;
use crate::types::{DataType, Value};

/// Stands for the mark in the source's query, until that is cut there. No SQL holds it.
const HOLE: &str = "\0";
/// No clock on earth is further behind UTC.
const MOST_HOURS_BEHIND: u8 = 12;

/// The reading of recent rows.
pub struct Window {
    /// The variable that holds the source's query.
    pub query: String,
    /// The variable that holds the source's clock, or its first rowversion that is not committed.
    pub ceiling: Option<String>,
    /// The statements that leave the new mark in `@mark`.
    pub next_mark: String,
    pub signature: String,
}

impl Staging<'_, '_> {
    /// Adds the tasks that find where reading starts. `None` if every row is read.
    pub(super) fn window(&mut self, input: &DatabaseInput, tasks: &mut Vec<Task>) -> Result<Option<Window>> {
        let load = self.load;
        let knows_keys = load.deletes == Deletes::Keep || find_step(&input.sql, "keys").is_some();
        let (Some(watermark), Some(recent), true) = (&load.watermark, find_step(&input.sql, "recent_rows"), knows_keys) else {
            return Ok(None);
        };
        let (column, overlap) = (self.statements.dialect.quote(&watermark.column), watermark.overlap);
        let data_type = self.work.column(&watermark.column).map_or(DataType::BigInt, |column| column.data_type);
        refuse(&[(data_type.is_dated() && i32::try_from(overlap).is_err(), "so long an `overlap`")])?;
        self.notes.lost.insert("a watermark stays when its connection is pointed at another source: empty the table then");
        let engine = self.plan.connections[&input.connection].engine;
        let identity = serde_json::json!(["ssis", input.sql, load.columns, load.key, load.mode, watermark.column]);
        let signature = format!("{:032x}", xxh3_128(identity.to_string().as_bytes()));
        // Times are compared in UTC, and anything else as a whole number.
        let (kind, rank) = match data_type {
            DataType::DateTimeOffset(_) => ("datetime2(7)", format!("SWITCHOFFSET({column}, '+00:00')")),
            _ if data_type.is_dated() => ("datetime2(7)", column),
            DataType::RowVersion => ("decimal(38, 0)", format!("CAST({column} AS bigint)")),
            _ => ("decimal(38, 0)", format!("FLOOR({column})")),
        };
        let stored = format!(
            "SELECT CAST(mark AS {kind}) FROM {}\n    WHERE table_name = {} AND signature = {} AND EXISTS (SELECT 1 FROM {})",
            self.statements.dialect.table(&own_table("state")),
            self.text(&load.table.to_string()),
            self.text(&signature),
            self.statements.dialect.table(&load.table),
        );
        let (start, bound) = start_and_bound(data_type, overlap, engine);
        let from = self.variable("ReadFrom", DataType::TEXT, None);
        let sql = format!("SELECT COALESCE({start}, N'') AS read_from\nFROM (SELECT ({stored}) AS mark) AS s;");
        tasks.push(sql_task("Read the mark", &load.connection, sql, into(&from)));

        let asked = find_step(&input.sql, "ceiling").filter(|_| engine == Engine::SqlServer);
        let ceiling = asked.map(|sql| {
            let value = if data_type.is_dated() { "now" } else { "CAST(mark AS bigint) - 1" };
            let sql =
                format!("SELECT CONVERT(nvarchar(50), {value}, 121) AS highest FROM ({}) AS q;", scan::trim_end(sql, engine));
            let ceiling = self.variable("HighestMark", DataType::TEXT, None);
            tasks.push(sql_task("Read the highest mark", &input.connection, sql, into(&ceiling)));
            ceiling
        });
        let limit = match &ceiling {
            Some(_) => format!(" WHERE mark <= CAST(@ceiling AS {kind})"),
            None if data_type.is_dated() => format!(" WHERE mark <= DATEADD(hour, -{MOST_HOURS_BEHIND}, @started_at)"),
            None => String::new(),
        };
        let work = self.statements.dialect.table(&self.work.name);
        let next_mark = format!(
            "DECLARE @mark nvarchar(50);\nSELECT @mark = CONVERT(nvarchar(50), MAX(mark), 121) FROM (\n    \
             SELECT mark FROM (SELECT CAST({rank} AS {kind}) AS mark FROM {work}) AS w{limit}\n    UNION ALL\n    {stored}\n) AS m;"
        );

        let recent = scan::bind(recent, engine, &[("mark", Value::Null)], |_| bound.clone());
        let recent = recent.split(HOLE).map(literal).collect::<Vec<_>>().join(&format!(" + @[{from}] + "));
        let query = format!("@[{from}] == \"\" ? {} : {recent}", literal(step(&input.sql, "rows")?));
        Ok(Some(Window { query: self.variable("Query", DataType::TEXT, Some(query)), ceiling, next_mark, signature }))
    }
}

fn into(variable: &str) -> SqlResults {
    SqlResults::SingleRow(vec![Binding { name: "0".into(), variable: variable.into() }])
}

/// T-SQL that makes the text of the first value to read from `mark`, and the source's literal with a hole for that text.
fn start_and_bound(data_type: DataType, overlap: u64, engine: Engine) -> (String, String) {
    if !data_type.is_dated() {
        let start = format!("CONVERT(nvarchar(50), mark - {overlap})");
        return match data_type {
            DataType::RowVersion => {
                (format!("CASE WHEN mark >= {overlap} THEN {start} END"), format!("CAST(CAST({HOLE} AS bigint) AS binary(8))"))
            }
            _ => (start, format!("({HOLE})")),
        };
    }
    let source = dialect(engine);
    let start = format!("DATEADD(second, -{overlap}, mark)");
    // Beside a plain date, a time with an offset is at most a day off.
    let (text, sample) = match data_type {
        DataType::DateTimeOffset(_) => (format!("CONVERT(nvarchar(10), DATEADD(day, -1, {start}), 120)"), Value::Date(730_000)),
        _ if data_type == DataType::Date || source.limits().times_as_text => {
            (format!("CONVERT(nvarchar(10), {start}, 120)"), Value::Date(730_000))
        }
        _ => (format!("CONVERT(nvarchar(19), {start}, 120)"), Value::DateTime(730_000 * DAY)),
    };
    (format!("CASE WHEN mark > '1900-01-01' THEN {text} END"), source.literal(&sample).replace(&sample.to_string(), HOLE))
}
