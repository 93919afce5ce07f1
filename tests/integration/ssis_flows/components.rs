//! Each kind of component gives the rows that SSIS would, or else is refused by name.

use super::*;

fn sort(name: &str, output: &str, key: &str, position: i32, columns: &[(&str, &str)]) -> Component {
    component(name, "Sort", "").reads(output, "", &[(key, &format!("NewSortKeyPosition={position}"))]).gives("Out", "", columns)
}

#[test]
fn a_split_tries_its_conditions_in_their_order_and_a_union_follows_its_mappings() {
    let split = component("Split", "{7F88F654-4E20-4D14-84F4-AF9C925D3087}", "")
        .reads("Read.Rows", "", &[("Read[id]", "")])
        .gives("Default", "EvaluationOrder=1|Expression=#{Read[id]} > 1", &[])
        .gives("Last", "EvaluationOrder=0|Expression=#{Read[id]} > 2", &[])
        .gives("Rest", "IsDefaultOut=true", &[]);
    let to_id = "OutputColumnLineageID=#{Union[id]}";
    let union = component("Union", "UnionAll", "")
        .reads("Split.Default", "", &[("Read[amount]", to_id)])
        .reads("Split.Rest", "", &[("Read[id]", to_id), ("Read[code]", "OutputColumnLineageID=#{Union[code]}")])
        .gives("Out", "", &[("id i4", ""), ("code wstr 5", "")]);
    loads(
        &[read(), split, union, write("Union.Out", &[("Union[id]", ">id"), ("Union[code]", ">code")])],
        &["1|a|NULL", "20|NULL|NULL"],
    );
}

#[test]
fn a_lookup_sends_its_misses_where_ssis_does() {
    for (settings, disposition, missed) in [("NoMatchBehavior=1", "", "Find.None"), ("CacheType=1", "RedirectRow", "Find.Bad")] {
        let find =
            component("Find", "Lookup", &format!("SqlCommand=SELECT id AS k, amount * 7 AS v FROM src WHERE id = 2|{settings}"))
                .reads("Read.Rows", "", &[("Read[id]", "JoinToReferenceColumn=k")])
                .gives("Found", &format!("@errorRowDisposition={disposition}"), &[("amount i4", "CopyFromReferenceColumn=v")])
                .gives("None", "", &[])
                .gives_errors();
        let found = write("Find.Found", &[("Read[amount]", ">id"), ("Find[amount]", ">amount")]);
        let aside = destination("other", missed, "", &[("Read[id]", ">id")]);
        loads_after("", &[read(), find, found, aside], &["20|NULL|140"], &["1|NULL|NULL", "3|NULL|NULL"]);
    }
}

#[test]
fn a_join_takes_only_its_columns_from_a_sort_and_from_a_sorted_query() {
    let query = "AccessMode=2|SqlCommand=SELECT id + 1 AS id, code, amount FROM src WHERE id < ? ORDER BY 1|\
        ParameterMapping=\"Parameter0:Input\",{00000000-0000-0000-0000-000000000001};";
    let next = component("Next", "OLEDBSource", query)
        .gives("Rows", "@isSorted=true", &[("id i4", ">id|@sortKeyPosition=1"), ALL[1], ALL[2]])
        .externals("id i4, code wstr 5, amount i4");
    let sorted = [("key i4", "SortColumnId=#{Read[id]}|@sortKeyPosition=1"), ("amount i4", "SortColumnId=#{Read[amount]}")];
    let join = component("Join", "MergeJoin", "JoinType=1|NumKeyColumns=1")
        .reads("Sort.Out", "", &[("Sort[key]", "")])
        .reads("Next.Rows", "", &[("Next[id]", ""), ("Next[amount]", "")])
        .gives(
            "Out",
            "",
            &[("id i4", "InputColumnID=#{Join.0[Sort[key]]}"), ("amount i4", "InputColumnID=#{Join.1[Next[amount]]}")],
        );
    let write = write("Join.Out", &[("Join[id]", ">id"), ("Join[amount]", ">amount")]);
    loads(
        &[read(), next, sort("Sort", "Read.Rows", "Read[id]", 1, &sorted), join, write],
        &["1|NULL|NULL", "2|NULL|10", "3|NULL|NULL"],
    );
}

#[test]
fn an_aggregate_of_format_6_is_known_by_its_title() {
    let columns = [
        ("code wstr 5", "AggregationType=0|AggregationColumnId=#{Read[code]}"),
        ("rows ui8", "AggregationType=2"),
        ("total i8", "AggregationType=4|AggregationColumnId=#{Read[amount]}"),
    ];
    let total = component("Total", "{00000000-0000-0000-0000-000000000002}", "@contactInfo=Aggregate;Microsoft Corporation;")
        .reads("Read.Rows", "", &[])
        .gives("Out", "", &columns);
    let write = write("Total.Out", &[("Total[rows]", ">id"), ("Total[code]", ">code"), ("Total[total]", ">amount")]);
    loads(&[read(), total, write], &["1|b|20", "2|a|40"]);
}

#[test]
fn an_unpivot_gives_its_key_the_declared_type() {
    let cells = [
        ("Read[code]", "DestinationColumn=#{Turn[label]}"),
        ("Read[id]", "DestinationColumn=#{Turn[value]}|PivotKeyValue=01"),
        ("Read[amount]", "DestinationColumn=#{Turn[value]}|PivotKeyValue=02"),
    ];
    let columns = [("label wstr 5", ""), ("month i4", "PivotKey=true"), ("value i4", "")];
    let turn = component("Turn", "UnPivot", "").reads("Read.Rows", "", &cells).gives("Out", "", &columns);
    let write = write("Turn.Out", &[("Turn[month]", ">code"), ("Turn[value]", ">amount")]);
    loads_after("DELETE FROM src WHERE id <> 2", &[read(), turn, write], &["NULL|1|2", "NULL|2|20"], &[]);
}

#[test]
fn a_dimension_routes_new_rows_to_a_destination_and_changes_to_a_command() {
    let mut dimension = component("Compare", "SCD", "SqlCommand=SELECT id, amount FROM other|IncomingRowChangeType=1")
        .reads("Read.Rows", "", &[("Read[id]", ">id|ColumnType=1"), ("Read[amount]", ">amount|ColumnType=2")])
        .externals("id i4, amount i4");
    for name in ["Gleich", "Neu", "Fest", "Anders", "Historisch", "Abgeleitet"] {
        dimension = dimension.gives(name, "", &[]);
    }
    let update = component("Update", "OLEDBCommand", "SqlCommand=UPDATE other SET amount = ? WHERE id = ?")
        .reads("Compare.Anders", "", &[("Read[id]", ">Param_1"), ("Read[amount]", ">Param_0")])
        .externals("Param_0 i4, Param_1 i4")
        .gives("Out", "", &[]);
    let flow = [read(), dimension, update, write("Compare.Neu", &[("Read[id]", ">id")])];
    loads_after("INSERT INTO other VALUES (1, 'x', 10), (2, 'y', 0)", &flow, &["3|NULL|NULL"], &["1|x|10", "2|y|20"]);
}

#[test]
fn a_destination_that_ignores_failures_drops_the_row_and_alters_none() {
    let write = destination("target", "Read.Rows", "@errorRowDisposition=IgnoreFailure", &[("Read[code]", ">id")]);
    loads_after("UPDATE src SET code = '5' WHERE id = 1", &[read(), write], &["5|NULL|NULL"], &[]);
}

#[test]
fn the_ado_net_ends_are_known_by_their_managed_classes() {
    let host = |name, class, settings| {
        component(
            name,
            "ManagedComponentHost",
            &format!("UserComponentTypeName=Microsoft.SqlServer.Dts.Pipeline.{class}, A|{settings}"),
        )
    };
    let read = host("Read", "DataReaderSourceAdapter", "AccessMode=2|SqlCommand=SELECT max(id) AS id FROM src");
    let write = host("Write", "ADONETDestination", "TableOrViewName=\"target\"|UseBulkInsertWhenPossible=true");
    let read = read.gives("Rows", "", &ALL[..1]).externals("id i4");
    loads(&[read, write.reads("Read.Rows", "", &[("Read[id]", ">amount")]).externals("id i4, amount i4")], &["NULL|NULL|3"]);
}

#[test]
fn a_script_component_is_the_one_error_and_what_follows_it_is_still_written() {
    let script = component("Guess", "ManagedComponentHost", "UserComponentTypeName=Microsoft.ScriptComponentHost")
        .reads("Read.Rows", "", &[])
        .gives("Sure", "@synchronousInputId=Guess.0", &[("score i4", "")])
        .gives("Unsure", "@synchronousInputId=Guess.0", &[]);
    let aside = destination("other", "Guess.Unsure", "", &[("Read[id]", ">id")]);
    let yaml = is_refused(
        &[read(), script, write("Guess.Sure", &[("Guess[score]", ">amount")]), aside],
        &["`Guess`", "script component"],
    );
    assert!(["inputs", "Guess.Sure", "Guess.Unsure", "score"].iter().all(|word| yaml.contains(word)), "{yaml}");
}

#[test]
fn a_property_that_has_no_counterpart_is_named() {
    let triggers = component("Write", "OLEDBDestination", "AccessMode=3|OpenRowset=target|FastLoadOptions=FIRE_TRIGGERS");
    is_refused(
        &[read(), triggers.reads("Read.Rows", "", &[("Read[id]", ">id")]).externals("id i4")],
        &["`Write`", "FIRE_TRIGGERS"],
    );
    let sort =
        component("Sort", "Sort", "").reads("Read.Rows", "", &[("Read[code]", "NewSortKeyPosition=1|NewComparisonFlags=4")]);
    is_refused(&[read(), sort.gives("Out", "", &[])], &["`Sort`", "comparison flags"]);
}

#[test]
fn copies_of_the_rows_are_sorted_and_merged_again() {
    let both = component("Both", "Multicast", "").reads("Read.Rows", "", &[]).gives("A", "", &[]).gives("B", "", &[]);
    let key = |lineage: &str| format!("SortColumnId=#{{{lineage}}}|@sortKeyPosition=-1");
    let by_id = sort("Ids", "Both.A", "Read[id]", -1, &[("n i4", &key("Read[id]"))]);
    let by_amount = sort("Amounts", "Both.B", "Read[amount]", -1, &[("m i4", &key("Read[amount]"))]);
    let merge = component("Merge", "Merge", "")
        .reads("Ids.Out", "", &[("Ids[n]", "OutputColumnLineageID=#{Merge[id]}")])
        .reads("Amounts.Out", "", &[("Amounts[m]", "OutputColumnLineageID=#{Merge[id]}")])
        .gives("Out", "", &[("id i4", "")]);
    let flow = [read(), both, by_id, by_amount, merge, write("Merge.Out", &[("Merge[id]", ">id")])];
    let yaml = loads_after("DELETE FROM src WHERE id > 1", &flow, &["10|NULL|NULL", "1|NULL|NULL"], &[]);
    assert!(yaml.contains("desc") && yaml.contains("Both.B") && !yaml.contains("Both.A"), "{yaml}");
}

#[test]
fn a_pivot_is_followed_through_a_copy_an_audit_and_a_count() {
    let usages = [("Read[code]", "PivotUsage=1"), ("Read[id]", "PivotUsage=2"), ("Read[amount]", "PivotUsage=3")];
    let columns = [("k wstr 5", "SourceColumn=#{Read[code]}"), ("third i4", "SourceColumn=#{Read[amount]}|PivotKeyValue=3")];
    let pivot = component("Pivot", "Pivot", "PassThroughUnmatchedPivotKeys=true").reads("Read.Rows", "", &usages);
    let copy = component("Copy", "CopyMap", "").reads("Pivot.Out", "", &[("Pivot[third]", "")]);
    let audit = component("Audit", "Lineage", "").reads("Copy.Out", "", &[]);
    let flow = [
        read(),
        pivot.gives("Out", "", &columns),
        copy.gives("Out", "", &[("again i4", "copyColumnId=#{Pivot[third]}")]),
        audit.gives("Out", "", &[("task wstr 64", "LineageItemSelected=7")]),
        component("Count", "RowCount", "VariableName=User::N").reads("Audit.Out", "", &[]).gives("Out", "", &[]),
        write("Count.Out", &[("Pivot[third]", ">id"), ("Audit[task]", ">code"), ("Copy[again]", ">amount")]),
    ];
    loads_after("DELETE FROM src WHERE id = 2", &flow, &["30|Load|30"], &[]);
}
