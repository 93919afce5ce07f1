//! A Biml `Table` has just what it declares, and keeps its rows.

use super::*;

pub const TABLES: &str = include_str!("tables.biml");

#[test]
fn keys_defaults_and_checks_are_enforced() {
    on_every_target(|stage| {
        stage.write("tables.biml", TABLES);
        stage.ok(&["deploy"]);
        stage
            .target
            .execute("INSERT INTO {dw.customer} (code) VALUES ('a'); INSERT INTO {dw.sale} (id, customer_id) VALUES (7, 100)");
        for refused in [
            "INSERT INTO {dw.customer} (code) VALUES ('a')",
            "INSERT INTO {dw.customer} (code) VALUES (NULL)",
            "INSERT INTO {dw.sale} (id, customer_id) VALUES (7, 100)",
            "INSERT INTO {dw.sale} (id, customer_id) VALUES (8, 99)",
            "INSERT INTO {dw.sale} (id, customer_id, quantity) VALUES (8, 100, 0)",
        ] {
            assert!(stage.target.connect().execute(&stage.target.spell(refused), &[]).is_err(), "{refused}");
        }
        assert!(!stage.ok(&["deploy", "--dry-run"]).contains("CREATE"));
        assert_eq!(stage.rows("SELECT * FROM {dw.sale}"), ["7|100|1|2|NULL"]);
    });
}

#[test]
fn a_table_that_exists_is_widened_but_never_narrowed() {
    on_every_target(|stage| {
        let deploy = |from: &str, to: &str| {
            stage.write("tables.biml", TABLES.replace(from, to));
            stage.ok(&["deploy", "--allow-data-loss"]);
        };
        deploy("", "");
        stage.target.execute("INSERT INTO {dw.customer} (code, name) VALUES ('a', 'ten chars!'); INSERT INTO {dw.sale} (id, customer_id) VALUES (7, 100)");
        deploy(r#"Length="10" IsNullable="true" />"#, r#"Length="3" IsNullable="true" /><Column Name="rank" Default="5" />"#);
        assert_eq!(stage.rows("SELECT * FROM {dw.customer}"), ["100|a|ten chars!|5"]);
        deploy(r#"Precision="9""#, r#"Precision="12""#);
        stage.target.execute("UPDATE {dw.sale} SET price = 1234567890.12");
        assert_eq!(stage.rows("SELECT * FROM {dw.sale}"), ["7|100|1|2|1234567890.12"]);
    });
}

#[test]
fn static_rows_are_inserted_once_and_numbering_goes_on_after_them() {
    on_every_target(|stage| {
        let deploy = |rows: &[(i32, &str)]| {
            let row = |(id, code): &(i32, &str)| {
                let values =
                    format!(r#"<ColumnValue ColumnName="id" Value="{id}" /><ColumnValue ColumnName="code" Value="N'{code}'" />"#);
                format!("<Row><ColumnValues>{values}</ColumnValues></Row>")
            };
            let rows: String = rows.iter().map(row).collect();
            let source = format!(
                r#"</Keys><Sources><StaticSource Name="s"><Rows>{rows}</Rows></StaticSource></Sources></Table></Tables>"#
            );
            stage.write("tables.biml", TABLES.replace("</Keys>\n    </Table>\n  </Tables>", &source));
            stage.ok(&["deploy"]);
        };
        deploy(&[(-1, "?")]);
        deploy(&[(-1, "?"), (100, "x")]);
        assert!(!stage.ok(&["deploy", "--dry-run"]).contains("INSERT"));
        stage.target.execute("INSERT INTO {dw.customer} (code) VALUES ('a')");
        assert_eq!(stage.rows("SELECT id, code FROM {dw.customer}"), ["-1|?", "100|x", "101|a"]);
    });
}
