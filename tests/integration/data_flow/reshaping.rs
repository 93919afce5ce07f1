//! Pivot, Copy Column, lists that pass nothing else, and rows that are kept in memory.

use bimlc::plan::Engine;

use super::{Flow, READ, WRITE, many_rows, task};
use crate::support::on;

#[test]
fn a_pivot_makes_a_row_of_each_run_and_loses_no_value_silently() {
    on(Engine::Sqlite, |database| {
        let flow = Flow::new(database, "CREATE TABLE target (id int, a int, b int)", "1,a,10\n1,b,11\n2,b,21\n2,c,22\n");
        let pivot = |more: &str| {
            let outputs = "[{ from: amount, to: a, pivot_key_value: a }, { from: amount, to: b, pivot_key_value: b }]";
            format!("Turn: {{ type: pivot, inputs: {{ id: Key, code: Pivot, amount: Output }}, outputs: {outputs}, {more} }}")
        };
        flow.fails(&[READ, &pivot(""), WRITE], &["`Turn`", "line 4", "`c`"]);
        let lenient = pivot("pass_through_unmatched_pivot_keys: true");
        flow.ok(&[READ, &lenient, WRITE]);
        assert_eq!(flow.take("target"), ["1|10|11", "2|NULL|21"]);
        flow.project.write("in.csv", "1,a,10\n1,a,11\n");
        flow.fails(&[READ, &lenient, WRITE], &["line 2", "an earlier row"]);
        flow.project.write("in.csv", many_rows(20_000));
        flow.ok(&[READ, &lenient, WRITE]);
        assert_eq!(database.rows("SELECT count(*), sum(a) FROM target"), ["20000|20000"]);
    });
}

#[test]
fn without_pass_through_only_listed_columns_come_out() {
    on(Engine::Sqlite, |database| {
        let flow = Flow::new(database, "CREATE TABLE target (id int, code text, twin text, v int)", "1,a,10\n");
        let copy = "Copy: { type: copy_column, columns: { code: twin } }";
        flow.ok(&[READ, copy, "Sort: { type: sort, auto_pass_through: false, columns: { id: Asc, twin: Asc } }", WRITE]);
        assert_eq!(flow.take("target"), ["1|NULL|a|NULL"]);
        flow.ok(&[READ, copy, "Turn: { type: unpivot, auto_pass_through: false, columns: { code: code, amount: v } }", WRITE]);
        assert_eq!(flow.take("target"), ["NULL|a|NULL|10"]);
    });
}

#[test]
fn a_lookup_reads_the_cache_that_an_earlier_task_filled() {
    on(Engine::Sqlite, |database| {
        let flow = Flow::new(database, "CREATE TABLE target (id int, hit int)", "1,a,2\n2,b,1\n");
        let fill = task(&[READ, "Keep: { type: cache, connection: Memory, columns: { id: k } }"]).replacen("Load", "Fill", 1);
        let find = [READ, "Find: { type: lookup, cache: Memory, match: { amount: k }, outputs: { amount: hit } }", WRITE];
        flow.fails(&find, &["no earlier task", "`Memory`"]);
        flow.run_tasks(&[&fill, &task(&find)], &[], &[]);
        assert_eq!(flow.take("target"), ["1|1", "2|2"]);
    });
}

#[test]
fn a_loop_reads_a_recordset() {
    on(Engine::Sqlite, |database| {
        let flow = Flow::new(database, "CREATE TABLE target (n int)", "1,a,7\n2,b,8\n");
        let keep = task(&[READ, "Keep: { type: recordset_destination, variable: Rows, columns: { code: { is_used: false } } }"]);
        let note = "Note: { type: execute_sql, connection: DW, sql: 'INSERT INTO target VALUES (?)', parameters: { '0': N } }";
        let each =
            format!("Each: {{ type: for_each_ado_loop, variable: Rows, variable_mappings: {{ '1': N }}, tasks: {{ {note} }} }}");
        flow.run_tasks(&[&keep, &each], &[], &[]);
        assert_eq!(flow.take("target"), ["7", "8"]);
    });
}
