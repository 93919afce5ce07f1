//! Columns that have an `expression`.

use super::*;

#[test]
fn a_files_columns_are_cleaned_and_derived_and_verify_agrees() {
    on_every_target(|stage| {
        stage.write("t.csv", "id,code,Unit Price,note\n1, ab ,2.50,x\n2,,0.10,y\n");
        stage.table(
            r#"file: t.csv, columns: { total: { expression: price * id }, id: int, price: { type: "decimal(5,2)", from: Unit Price },
               code: { type: nvarchar(2), expression: UPPER(TRIM(code)) }, tag: { expression: 'note + "!"' } }"#,
        );
        stage.run();
        assert_eq!(stage.rows("SELECT id, code, tag FROM {s.t} WHERE total * 10 IN (25, 2)"), ["1|AB|x!", "2|NULL|y!"]);
        stage.ok(&["verify"]);
        stage.write("t.csv", "id,code,Unit Price,note\n1,AB,2.50,x\n2,,0.10,z\n");
        let said = stage.fails(1, &["verify"], &["id = 2"]);
        assert!(!said.contains("id = 1"), "{said}");
    });
}

#[test]
fn overrides_read_the_sources_values_even_of_columns_left_out() {
    on_every_target(|stage| {
        stage.orders(
            "load: merge, exclude_columns: [changed], column_overrides: { v: { expression: UPPER(v) }, \
             size: { expression: LEN(v) }, was: { expression: v }, yr: { type: smallint, expression: YEAR(changed) } }",
        );
        stage.source.execute("INSERT INTO orders VALUES (1, 'ab', '2024-03-04 05:06:07')");
        stage.run();
        assert_eq!(stage.rows("SELECT id, v, size, was, yr FROM {s.t}"), ["1|AB|2|ab|2024"]);
        assert_eq!(stage.written(&["--locked"]), 0);
        stage.ok(&["verify"]);
    });
}

#[test]
fn a_row_that_an_expression_fails_on_is_a_bad_row() {
    on_target(Engine::Sqlite, |stage| {
        let columns = r#"columns: { id: int, share: { type: "decimal(4,1)", expression: 10.0 / (DT_I4)share } }"#;
        stage.write("t.csv", "id,share\n1,4\n2,0\n3,x\n4,3\n");
        stage.table(&format!("file: t.csv, {columns}"));
        stage.fails(1, &["run"], &["t.csv, line 3", "`share`", "divided by zero"]);
        stage.table(&format!("file: t.csv, on_error: reject, {columns}"));
        stage.run();
        assert_eq!(stage.rows("SELECT id, share FROM {s.t}"), ["1|2.5"]);
        assert_eq!(stage.rows("SELECT _line, _column FROM {s.t_rejects}"), ["3|share", "4|share", "5|share"]);
    });
}

#[test]
fn a_key_that_is_derived_from_a_bad_value_deletes_nothing() {
    on_target(Engine::Sqlite, |stage| {
        stage.table(
            "file: t.csv, load: merge, key: [k], deletes: remove, on_error: reject, \
             columns: { id: int, v: text, k: { expression: 'REPLACENULL(id, 0)' } }",
        );
        stage.day("1,a\n2,b\n");
        stage.day("1,a\n2x,b\n");
        assert_eq!(stage.rows("SELECT k FROM {s.t}"), ["1", "2"]);
        assert_eq!(stage.rows("SELECT _column FROM {s.t_rejects}"), ["id"]);
    });
}

#[test]
fn without_a_header_only_the_columns_that_the_file_has_take_a_place() {
    on_target(Engine::Sqlite, |stage| {
        stage.write("t.csv", "a,1,z\nb,2,y\n");
        let file = "file: t.csv, format: { header: false }";
        stage.tables(&[
            ("t", format!("{file}, columns: {{ n: {{ expression: id * 2 }}, v: {{ expression: UPPER(v) }}, id: int }}")),
            ("u", format!("{file}, exclude_columns: [column1], column_overrides: {{ v: {{ expression: column1 + column3 }} }}")),
        ]);
        stage.run();
        assert_eq!(stage.rows("SELECT n, v, id FROM {s.t}"), ["2|A|1", "4|B|2"]);
        assert_eq!(stage.rows("SELECT column2, v FROM {s.u}"), ["1|az", "2|by"]);
    });
}

#[test]
fn an_unpivoted_value_can_be_computed() {
    on_target(Engine::Sqlite, |stage| {
        stage.write("t.csv", "id,Jan,Feb\n1,2k,3k\n");
        stage.table(
            r#"file: t.csv, unpivot: { name: m, value: n }, columns: { id: int, m: text, n: { type: int, expression: 'REPLACE(n, "k", "000")' } }"#,
        );
        stage.run();
        assert_eq!(stage.rows("SELECT m, n FROM {s.t}"), ["Feb|3000", "Jan|2000"]);
    });
}

#[test]
fn a_changed_expression_doubles_no_row_of_an_append() {
    on_target(Engine::Sqlite, |stage| {
        let table = |overrides: &str| {
            stage.table(&format!("table: orders, load: append, watermark: id, column_overrides: {{ {overrides} }}"))
        };
        stage.create_orders();
        stage.source.execute("INSERT INTO orders VALUES (1, 'Ab', NULL)");
        for (function, wanted) in [("UPPER", "Ab|AB"), ("LOWER", "Ab|ab")] {
            table(&format!("w: {{ expression: {function}(v) }}"));
            stage.run();
            assert_eq!(stage.rows("SELECT v, w FROM {s.t}"), [wanted]);
        }
        table("w: { expression: LOWER(v) }, v: { expression: UPPER(v) }");
        stage.fails(1, &["run"], &["`v` has changed", "--full-refresh"]);
        stage.ok(&["run", "--full-refresh"]);
        assert_eq!(stage.rows("SELECT v, w FROM {s.t}"), ["AB|ab"]);
    });
}

#[test]
fn a_sources_expression_applies_to_the_tables_that_have_its_columns() {
    on_target(Engine::Sqlite, |stage| {
        stage.write("a.csv", "v\nx\n");
        stage.write("b.csv", "w\ny\n");
        stage.write(
            "s.biml",
            r#"<Biml><Sources><Source Name="s" TargetConnectionName="warehouse">
                 <ColumnOverrides><Column Name="loud"><Expression>UPPER(v) + "!"</Expression></Column></ColumnOverrides>
                 <Tables><Table Name="a" File="a.csv"/><Table Name="b" File="b.csv"/></Tables>
               </Source></Sources></Biml>"#,
        );
        stage.run();
        assert_eq!(stage.rows("SELECT loud, w FROM {s.a}, {s.b}"), ["X!|y"]);
    });
}

#[test]
fn a_mistake_is_placed_inside_its_expression() {
    on_target(Engine::Sqlite, |stage| {
        stage.write("t.csv", "id,name\n");
        let yaml = "sources:\n  s:\n    target: warehouse\n    tables:\n      t:\n        file: t.csv\n        columns:\n          v:\n            expression: ";
        let xml = "<Biml><Sources><Source Name='s' TargetConnectionName='warehouse'><Tables><Table Name='t' File='t.csv'><Columns>\n<Column Name='v' ";
        let end = "</Columns></Table></Tables></Source></Sources></Biml>";
        for (file, text) in [
            ("s.yaml", format!("{yaml}name + nmae\n")),
            ("s.yaml", format!("{yaml}{}\n", r#""\"n\\\\\" + nmae""#)),
            ("s.yaml", format!("{yaml}>-\n              name +\n              nmae\n")),
            ("s.biml", format!("{xml}Expression=\"1 &lt; 2 &amp;&amp; &quot;t&quot; == nmae\"/>{end}")),
            ("s.biml", format!("{xml}><Expression>\n \"a\" &lt; nmae</Expression></Column>{end}")),
        ] {
            stage.write(file, &text);
            let before = &text[..text.find("nmae").unwrap()];
            let place = format!("{file}:{}:{}", before.split('\n').count(), before.rsplit('\n').next().unwrap().len() + 1);
            stage.fails(2, &["check"], &[&place, "did you mean `name`"]);
            std::fs::remove_file(stage.path(file)).unwrap();
        }
    });
}

#[test]
fn what_an_expression_cannot_do_is_a_compile_error() {
    on_target(Engine::Sqlite, |stage| {
        stage.create_orders();
        for (settings, reason) in [
            ("column_overrides: { a: { expression: id }, b: { expression: a } }", "not the result of another"),
            ("column_overrides: { a: { type: date, expression: id > 1 } }", "gives bit"),
            ("load: append, watermark: a, column_overrides: { a: { expression: id } }", "`a` has an expression"),
            ("columns: { a: { from: id, expression: id } }", "remove `from`"),
            ("columns: { a: { expression: '1' } }", "reads no column"),
        ] {
            stage.table(&format!("table: orders, {settings}"));
            stage.fails(2, &["check"], &[reason]);
        }
    });
}
