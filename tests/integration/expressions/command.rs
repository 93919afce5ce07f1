//! `bimlc eval`.

use crate::support::Project;

#[test]
fn each_kind_of_value_is_printed_in_its_own_way() {
    let project = Project::empty();
    for (text, printed) in [
        (r#"LOWER("AB")"#, "\"ab\"\n"),
        ("-1 < 0", "TRUE\n"),
        ("NULL(DT_I4)", "NULL\n"),
        ("-1.50", "-1.50\n"),
        (r#"(DT_DBDATE)"3/4/2024""#, "2024-03-04\n"),
    ] {
        assert_eq!(project.ok(&["eval", text]), printed);
    }
    assert_eq!(project.json(&["eval", "1.5 * 2"]), serde_json::json!({ "type": "decimal(13,1)", "value": "3.0" }));
}

#[test]
fn a_variable_is_a_number_only_if_that_changes_nothing() {
    let text = "@On ? @[User::Zip] + (DT_WSTR,5)(@N + 1) : \"\"";
    let arguments = ["eval", text, "--set", "Zip=007", "--set", "N=1", "--set", "N=-5", "--set", "User::On=true"];
    assert_eq!(Project::empty().ok(&arguments), "\"007-4\"\n");
}

#[test]
fn an_error_prints_no_result() {
    let project = Project::empty();
    project.fails(2, &["eval", "1 + LEN(2)"], &["expression:1:5", "must be text"]);
    project.fails(2, &["eval", ""], &["expected a value"]);
    let finished = project.call(&["eval", "1 / 0"]);
    assert_eq!((finished.status, finished.stdout.as_str()), (1, ""));
}
