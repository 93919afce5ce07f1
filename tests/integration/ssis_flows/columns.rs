//! Columns mean what their lineage says, whatever their names.

use super::*;

const SAME: [(&str, &str); 3] = [("Read[id]", ">id"), ("Read[code]", ">code"), ("Read[amount]", ">amount")];

#[test]
fn a_plain_copy_says_nothing_but_its_ends() {
    let yaml = loads(&[read(), write("Read.Rows", &SAME)], &["1|a|10", "2|b|20", "3|a|30"]);
    for noise in ["columns", "input", "error_handling", "table_lock", "keep_", "locale"] {
        assert!(!yaml.contains(noise), "{yaml}");
    }
}

#[test]
fn a_column_that_ssis_leaves_unmapped_is_not_filled_by_its_namesake() {
    loads(&[read(), write("Read.Rows", &SAME[..2])], &["1|a|NULL", "2|b|NULL", "3|a|NULL"]);
}

#[test]
fn a_source_may_swap_names_and_leave_columns_out() {
    let read = source("Read", "OpenRowset=src", &[("amount i4", ">id"), ("id i4", ">amount")]);
    loads(&[read, write("Read.Rows", &[SAME[0], SAME[2]])], &["10|NULL|1", "20|NULL|2", "30|NULL|3"]);
}

#[test]
fn two_columns_of_one_name_both_go_on() {
    let twice = component("Twice", "DerivedColumn", "").reads("Read.Rows", "", &[("Read[amount]", "")]).gives(
        "Out",
        "",
        &[("amount i4", "Expression=#{Read[amount]} * 2|FriendlyExpression=amount*2")],
    );
    let sum = component("Sum", "DerivedColumn", "").reads("Twice.Out", "", &[("Read[amount]", ""), ("Twice[amount]", "")]).gives(
        "Out",
        "",
        &[("sum i4", "Expression=[ABS](#{Read[amount]} - #{Twice[amount]}) + [LEN](\"#{\")|FriendlyExpression=stale")],
    );
    let write = write("Sum.Out", &[("Sum[sum]", ">id"), ("Twice[amount]", ">amount")]);
    let yaml = loads(&[read(), twice, sum, write], &["12|NULL|20", "22|NULL|40", "32|NULL|60"]);
    assert!(yaml.contains("amount*2") && yaml.contains("ABS(amount - [Twice.amount])"), "{yaml}");
}

#[test]
fn a_column_that_nothing_needs_gives_up_its_name() {
    let convert = component("Convert", "DataConvert", "").reads("Read.Rows", "", &[("Read[id]", "")]).gives(
        "Out",
        "",
        &[("code wstr 9", "SourceInputColumnLineageID=#{Read[id]}")],
    );
    let write = write("Convert.Out", &[SAME[0], ("Convert[code]", ">code"), SAME[2]]);
    assert!(!loads(&[read(), convert, write], &["1|1|10", "2|2|20", "3|3|30"]).contains("Convert.code"));
}

#[test]
fn a_source_cuts_text_to_the_length_of_its_output() {
    let read = source("Read", "OpenRowset=src", &[ALL[0], ("code wstr 2", ">code|@truncationRowDisposition=IgnoreFailure")]);
    let setup = "DELETE FROM src WHERE id > 1; UPDATE src SET code = 'abcde'";
    loads_after(setup, &[read, write("Read.Rows", &SAME[..2])], &["1|ab|NULL"], &[]);
}

#[test]
fn a_file_is_read_as_the_types_of_its_output_and_sends_bad_rows_on_as_text() {
    let read = component("Read", "FlatFileSource", "RetainNulls=false")
        .gives("Rows", "", &[("id i4", ">id"), ("code str 5", ">code|@truncationRowDisposition=RedirectRow")])
        .externals("id str 9, code str 5")
        .gives("Bad", "@isErrorOut=true", &[("Zeile text", ""), ("Nummer i4", "@specialFlags=2")]);
    let aside = destination("other", "Read.Bad", "", &[("Read[Zeile]", ">code"), ("Read[Nummer]", ">id")]);
    loads_after("", &[read, write("Read.Rows", &SAME[..2]), aside], &["0|y|NULL", "7|x|NULL"], &["2|8,too long|NULL"]);
}

#[test]
fn a_stale_lineage_is_refused_although_a_column_has_its_name() {
    is_refused(&[read(), write("Read.Rows", &[("Gone.Columns[id]:invalid", ">id")])], &["`To target`", "`id`"]);
}

#[test]
fn text_that_a_files_format_would_cut_shorter_than_ssis_is_refused() {
    let read = component("Read", "FlatFileSource", "")
        .gives("Rows", "", &[("code str 20", ">code|@truncationRowDisposition=IgnoreFailure")])
        .externals("id str 9, code str 5");
    is_refused(&[read, write("Read.Rows", &SAME[1..2])], &["`code`", "5 characters"]);
}

#[test]
fn the_lock_gets_the_columns_that_ssis_last_saw() {
    let (project, file) = project(&[read(), write("Read.Rows", &SAME[..1])]);
    project.ok(&["convert", &file, "--to", "yaml", "-o", "yaml"]);
    let lock = tree(&project.path("../yaml")).remove("bimlc.lock").unwrap();
    assert!(["src", "nvarchar(5)", "target", "nvarchar(20)"].iter().all(|word| lock.contains(word)), "{lock}");
}
