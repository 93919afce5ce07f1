//! Data flows as SSIS pipelines: what SSIS needs is added, and converted back they load the same rows.

use bimlc::plan::Engine;

use super::{DECLARATIONS, Flow, READ, REDIRECT, WRITE, task, write};
use crate::support::{on, tree};

const TARGET: &str = "CREATE TABLE target (id int, code nvarchar(20), amount bigint, extra nvarchar(30))";
const ROWS: &str = "2,b,20\n1,a,10\n3,a,30\n";

/// Runs the tasks, and then what comes back from their export, and returns the package. Both must leave `expected` in `target`.
#[track_caller]
fn survives(tables: &str, input: &str, tasks: &[&str], expected: &[&str]) -> String {
    let package = std::cell::OnceCell::new();
    on(Engine::Sqlite, |database| {
        let flow = Flow::new(database, &format!("{TARGET}; {tables}"), input);
        flow.run_tasks(tasks, &[], &[]);
        assert_eq!(flow.take("target"), expected);
        let connection = format!("DW={}", database.url);
        let exported = flow.project.through_ssis(&["--connection", &connection]);
        flow.project.ok(&["export", "ssis", "--locked", "-o", "again"]);
        flow.project.ok(&["run", "--connection", &connection]);
        assert_eq!(flow.take("target"), expected, "{:#?}", tree(&flow.project.path("")));
        package.get_or_init(|| std::fs::read_to_string(exported.join("p.dtsx")).unwrap());
    });
    package.into_inner().unwrap()
}

#[track_caller]
fn loads(components: &[&str], expected: &[&str]) -> String {
    survives("", ROWS, &[&task(components)], expected)
}

fn count(package: &str, class: &str) -> usize {
    package.matches(&format!("componentClassID=\"Microsoft.{class}\"")).count()
}

/// Exports a flow on SQL Server, whose one table is declared.
fn export(components: &[&str], check: impl Fn(&Flow, &[&str])) {
    on(Engine::Sqlite, |database| {
        let flow = Flow::new(database, TARGET, "");
        let declared = "databases: { DW: { connection: DW } }\nschemas: { dbo: { database: DW } }\n\
            tables: { target: { schema: DW.dbo, columns: { id: { type: int, identity_increment: 1 }, code: varchar(9), note: ntext } } }";
        flow.project.write("p.yaml", format!("{declared}{DECLARATIONS}      {}\n", task(components)));
        check(&flow, &["export", "ssis", "--locked", "-o", "ssis"]);
    });
}

#[test]
fn expressions_follow_a_column_that_takes_the_place_of_another() {
    let first = "First: { type: derived_columns, columns: { code: { data_type: string, length: 9, expression: 'code + \"<&\"' }, \
        amount: { replace_existing: true, expression: amount * @N } } }";
    let second =
        "Second: { type: derived_columns, columns: { extra: { data_type: string, length: 30, expression: upper(code) } } }";
    let split = "Split: { type: conditional_split, outputs: { Big: amount > 40 } }";
    let package = loads(&[READ, first, second, split, &write("Split.Big", "target")], &["3|a<&|60|A<&"]);
    assert!(package.contains(r">[UPPER](#{Package\Load\First.Outputs[Derived Column Output].Columns[code]})<"), "{package}");
    assert!(package.contains(">upper([First].[code])<") && package.contains(">amount * @[User::N]<"), "{package}");
}

#[test]
fn a_union_converts_what_differs_in_type() {
    let other = "Other: { type: ole_db_source, connection: DW, sql: 'SELECT * FROM other WHERE id > ?', parameters: { '0': N } }";
    let flow = task(&[READ, other, "All: { type: union_all, inputs: [Read, Other] }", WRITE]);
    let tables = "CREATE TABLE other (id int, amount bigint); INSERT INTO other VALUES (1, 1), (9, 5000000000)";
    let package = survives(tables, "1,a,10\n", &[&flow], &["1|a|10|NULL", "9|NULL|5000000000|NULL"]);
    assert!(package.contains("name=\"amount as i8\""), "{package}");
}

#[test]
fn a_join_sorts_an_input_whose_order_is_only_claimed() {
    let sort = "Sort: { type: sort, columns: { code: Asc } }";
    let names = "Names: { type: ole_db_source, connection: DW, table: names, columns: { code: { sort_key_position: 1 } } }";
    let join = "Join: { type: merge_join, join_type: LeftOuterJoin, left: Sort, right: Names }";
    let tables = "CREATE TABLE names (code nvarchar(5), extra nvarchar(9)); INSERT INTO names VALUES ('a', 'ash')";
    let flow = task(&[READ, sort, names, join, WRITE]);
    let package = survives(tables, ROWS, &[&flow], &["1|a|10|ash", "2|b|20|NULL", "3|a|30|ash"]);
    assert_eq!(count(&package, "Sort"), 2);
}

#[test]
fn a_merge_takes_the_order_of_a_sort_through_a_multicast() {
    let components = [
        READ,
        "Sort: { type: sort, columns: { id: Desc } }",
        "Both: { type: multicast, outputs: { One: {}, Two: {} } }",
        "Merge: { type: merge, left: Both.One, right: Both.Two }",
        WRITE,
    ];
    let package = survives("", "1,a,10\n", &[&task(&components)], &["1|a|10|NULL", "1|a|10|NULL"]);
    assert_eq!(count(&package, "Sort"), 1);
}

#[test]
fn rows_are_aggregated_unpivoted_and_pivoted() {
    let sum = "Sum: { type: aggregate, outputs: { Totals: { columns: [{ from: code, operation: GroupBy }, \
        { from: amount, operation: Sum }, { from: id, operation: CountAll }] } } }";
    loads(&[READ, sum, &write("Sum.Totals", "target")], &["1|b|20|NULL", "2|a|40|NULL"]);
    let copy = "Copy: { type: copy_column, columns: { id: twin } }";
    let unpivot = "Turn: { type: unpivot, pivot_key_value_column_name: extra, \
        columns: { twin: { to: amount, pivot_key_value: x }, amount: { to: amount, pivot_key_value: y } } }";
    survives("", "1,a,10\n", &[&task(&[READ, copy, unpivot, WRITE])], &["1|a|10|y", "1|a|1|x"]);
    let pivot = "Turn: { type: pivot, inputs: { id: Key, code: Pivot, amount: Output }, \
        outputs: [{ from: amount, to: amount, pivot_key_value: a }], pass_through_unmatched_pivot_keys: true }";
    survives("", "1,a,10\n1,b,11\n", &[&task(&[READ, pivot, WRITE])], &["1|NULL|10|NULL"]);
}

#[test]
fn a_lookup_gets_keys_of_its_references_type() {
    let tables = "CREATE TABLE known (k bigint, name nvarchar(9)); INSERT INTO known VALUES (1, 'one')";
    let find = "Find: { type: lookup, connection: DW, table: known, match: { id: k }, outputs: { name: extra }, \
        cache_mode: Partial, no_match_behavior: IgnoreFailure }";
    let package = survives(tables, "1,a,10\n2,b,20\n", &[&task(&[READ, find, WRITE])], &["1|a|10|one", "2|b|20|NULL"]);
    assert!(package.contains("cachedName=\"id as i8\""), "{package}");
}

#[test]
fn redirected_rows_and_commands_keep_their_columns() {
    let convert = format!("Convert: {{ type: data_conversion, columns: {{ code: {{ to: n, data_type: int32 }} }}, {REDIRECT} }}");
    let insert = "Insert: { type: ole_db_command, input: Convert.Error, connection: DW, \
        sql: 'INSERT INTO target (id, amount, code) VALUES (?, ?, ?)', \
        parameters: [{ from: id, to: Param_0 }, { from: id, to: Param_1 }, { from: code, to: Param_2 }] }";
    survives("", "1,7,10\n2,b,20\n", &[&task(&[READ, &convert, insert])], &["2|b|2|NULL"]);
}

#[test]
fn a_dimension_routes_the_same_rows() {
    let tables = "CREATE TABLE dim (id int, code nvarchar(5)); INSERT INTO dim VALUES (1, 'a'), (2, 'z')";
    let compare = "Compare: { type: scd, connection: DW, query: 'SELECT id, code FROM dim WHERE ([id] = ?)', \
        columns: { id: { mapping_type: Key }, code: { mapping_type: ChangingAttribute } } }";
    let flow = task(&[READ, compare, &write("Compare.ChangingAttribute", "target")]);
    survives(tables, ROWS, &[&flow], &["2|b|20|NULL"]);
}

#[test]
fn a_destination_gets_text_in_its_character_set_and_no_identity() {
    export(&[READ, WRITE], |flow, arguments| {
        flow.project.ok(arguments);
        let package = std::fs::read_to_string(flow.project.path("../ssis/p.dtsx")).unwrap();
        assert!(package.contains("cachedName=\"code as str\"") && !package.contains("cachedName=\"id\""), "{package}");
    });
}

#[test]
fn a_plain_query_on_declared_tables_needs_no_lock() {
    let read = |list: &str| format!("Read: {{ type: ole_db_source, connection: DW, sql: 'SELECT {list} FROM dbo.target t' }}");
    export(&[&read("t.note, CAST(id AS varchar(7)) AS code"), WRITE], |flow, arguments| {
        flow.project.ok(arguments);
        let package = std::fs::read_to_string(flow.project.path("../ssis/p.dtsx")).unwrap();
        assert!(package.contains("cachedLength=\"7\"") && package.contains("cachedDataType=\"nText\""), "{package}");
    });
    export(&[&read("id + 1 AS code"), WRITE], |flow, arguments| {
        drop(flow.project.fails(2, arguments, &["not_locked", "`Read`"]))
    });
}

#[test]
fn a_temporary_table_has_the_columns_that_its_package_creates() {
    export(&[READ, WRITE], |flow, arguments| {
        let create = "Make: { type: execute_sql, connection: Kept, sql: 'SELECT 1 CREATE TABLE #t (amount decimal(7, 2) NULL)' }";
        let load = task(&[READ, "Write: { type: ole_db_destination, connection: Kept, table: '#t' }"]);
        flow.project.write("p.yaml", format!("{DECLARATIONS}      {create}\n      {load}\n"));
        flow.project.ok(arguments);
        assert!(std::fs::read_to_string(flow.project.path("../ssis/p.dtsx")).unwrap().contains("precision=\"7\""));
    });
}

#[test]
fn what_ssis_cannot_do_is_refused_by_name() {
    let least = "Least: { type: aggregate, outputs: { All: { columns: [{ from: code, operation: Minimum }] } } }";
    let by_note = "Find: { type: lookup, connection: DW, table: target, match: { code: note } }";
    for (component, naming) in [(least, "`code`"), (by_note, "`note`"), (&write("Read.Error", "target"), "error output")] {
        export(&[READ, component], |flow, arguments| drop(flow.project.fails(2, arguments, &["unsupported", naming])));
    }
}
