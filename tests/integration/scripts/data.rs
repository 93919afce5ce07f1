//! `DataTable` and its kin. What is expected is what .NET printed, but for bimlc's own refusals.

use super::collections::assert_after;

const SAMPLES: &str = r#"
var t = new DataTable("Items");
t.Columns.Add("Id", typeof(int));
t.Columns.Add("Name");
t.Columns.Add("Size", typeof(decimal));
t.Rows.Add(1, "bolt", 1.5m);
t.Rows.Add(2, "nut", 2);
t.Rows.Add(new object[] { 3, "O'Ring", null });
t.Rows.Add(4, "Bolt ", 7);
Func<DataRow[], string> Ids = rows => J(rows.Select(row => row["Id"]));
"#;

#[test]
fn tables_hold_values_of_their_columns_types() {
    let cases = [
        (
            r#"t.Rows[0]["NAME"] + "|" + t.Rows[2][2] + "|" + t.Rows[2].IsNull("size") + "|" + (t.Rows[2]["Size"] == DBNull.Value)"#,
            "bolt||True|True",
        ),
        (
            r#"var r = t.NewRow(); r["Id"] = "12"; r[1] = 5; t.Rows.Add(r); => ((int)r["Id"] + 1) + J(r.ItemArray) + r.RowState"#,
            "1312,5,Added",
        ),
        (
            r#"t.Rows[0].Field<string>("Name") + t.Rows[2].Field<decimal?>("Size").HasValue + t.AsEnumerable().Sum(r => r.Field<int>(0))"#,
            "boltFalse10",
        ),
        (
            r#"J(t.Columns.Cast<DataColumn>().Select(c => c.Ordinal + c.ColumnName + ":" + c.DataType.Name))"#,
            "0Id:Int32,1Name:String,2Size:Decimal",
        ),
        (
            r#"t.Columns.Remove("name"); t.Columns.Add(); t.Columns["Size"].SetOrdinal(0); => J(t.Columns.Cast<DataColumn>()) + J(t.Rows[0].ItemArray)"#,
            "Size,Id,Column11.5,1,",
        ),
        (
            r#"t.Columns.Add(new DataColumn("Kind") { DefaultValue = "k" }); => t.Rows[0]["Kind"] + "" + t.Rows.Add(9)["Kind"]"#,
            "kk",
        ),
        ("var c = t.Clone(); c.ImportRow(t.Rows[1]); c.Merge(t.Copy()); => Ids(c.Select())", "2,1,2,3,4"),
        (
            r#"t.AcceptChanges(); t.Rows[0].Delete(); var before = t.Rows.Count + Ids(t.Select()); t.AcceptChanges(); => before + " " + t.Rows.Count"#,
            "42,3,4 3",
        ),
        ("Ids(t.AsEnumerable().Skip(2).CopyToDataTable().Select())", "3,4"),
        (
            r#"t.Compute("Sum(Id)", "Id > 1") + " " + t.Compute("Max(Name)", "") + " " + t.Compute("Count(Size)", null)"#,
            "9 O'Ring 3",
        ),
        (
            r#"var s = new DataSet(); s.Tables.Add(t); s.Tables.Add(); => s.Tables["items"].Rows.Count + s.Tables[1].TableName + (s.Tables["x"] == null)"#,
            "4Table1True",
        ),
        (r#"t.Rows[0]["Colour"]"#, "!ArgumentException: Column 'Colour' does not belong to table Items."),
        ("t.Rows[9]", "!IndexOutOfRangeException: There is no row at position 9."),
        ("t.Rows.Add(1, 2, 3, 4)", "!ArgumentException: Input array is longer than the number of columns in this table."),
        ("t.Rows.Add(t.Rows[0]); => 0", "!ArgumentException: This row already belongs to this table."),
        (r#"t.Columns.Add("Id")"#, "!DuplicateNameException: A column named 'Id' already belongs to this DataTable."),
        (
            "foreach (DataRow r in t.Rows) t.Rows.Remove(r); => 0",
            "!InvalidOperationException: Collection was modified; enumeration operation might not execute.",
        ),
    ];
    assert_after(SAMPLES, &cases);
}

#[test]
fn filters_select_the_rows_that_dot_net_selects() {
    let cases = [
        (
            r#"Ids(t.Select("name = 'BOLT'")) + " " + Ids(t.Select("Id = '2'")) + " " + Ids(t.Select("[Name] = 'O''Ring'"))"#,
            "1,4 2 3",
        ),
        (
            r#"Ids(t.Select("Size > 1.5 OR Size IS NULL")) + " " + Ids(t.Select("NOT Size > 1.5")) + " " + Ids(t.Select("Size <> 2"))"#,
            "3,2,4 1 1,4",
        ),
        (
            r#"Ids(t.Select("Id = 1 or Id = 2 and Name = 'x'")) + " " + Ids(t.Select("(Id = 1 or Id = 2) and not (Name = 'nut')"))"#,
            "1 1",
        ),
        (
            r#"Ids(t.Select("NOT (Size > 0 AND Id = 9)")) + " " + Ids(t.Select("NOT (Size > 9 OR Id = 9)")) + " " + Ids(t.Select("NOT (Id = 9 OR Size > 9)"))"#,
            "1,2,4 1,2,3,4 1,2,3,4",
        ),
        (
            r#"Ids(t.Select("Name LIKE 'b*'")) + " " + Ids(t.Select("Name like '%T'")) + " " + Ids(t.Select("Name NOT LIKE '%o%'")) + " " + Ids(t.Select("Name LIKE '*'"))"#,
            "1,4 1,4,2 2 1,4,2,3",
        ),
        (
            r#"Ids(t.Select("Id IN (1, 3)")) + " " + Ids(t.Select("Name NOT IN ('nut', 'x')")) + " " + Ids(t.Select("Size = NULL"))"#,
            "1,3 1,4,3 ",
        ),
        (
            r#"Ids(t.Select("Id / 2 = 1.5")) + " " + Ids(t.Select("-Id * 2 + 10 % 4 = -2")) + " " + Ids(t.Select("Name + Id = 'nut2'"))"#,
            "3 2 2",
        ),
        (
            r#"Ids(t.Select("LEN(TRIM(Name)) = 4 AND ISNULL(Size, 0) < 2")) + " " + Ids(t.Select("IIF(Id > 2, SUBSTRING(Name, 2, 1), '') = 'o'"))"#,
            "1 4",
        ),
        (r#"Ids(t.Select("CONVERT(Id, 'System.String') LIKE '3%' AND #1/2/2020# < #2/1/2020#"))"#, "3"),
        (
            r#"Ids(t.Select(null, "Size DESC")) + " " + Ids(t.Select("", "[name], Id desc", DataViewRowState.CurrentRows))"#,
            "4,2,1,3 4,1,2,3",
        ),
        (r#"t.CaseSensitive = true; => Ids(t.Select("Name = 'bolt'"))"#, "1"),
        (r#"t.Select("Colour = 1")"#, "!EvaluateException: Cannot find column [Colour]."),
        (r#"t.Select("Name = 1")"#, "!EvaluateException: Cannot perform '=' operation on System.String and System.Int32."),
        (r#"t.Select("Name LIKE 'b*t'")"#, "!EvaluateException: Error in Like operator: the string pattern 'b*t' is invalid."),
        (r#"t.Select("", "Colour")"#, "!IndexOutOfRangeException: Cannot find column Colour."),
    ];
    assert_after(SAMPLES, &cases);
}

#[test]
fn views_follow_their_table() {
    let cases = [
        (
            r#"var v = new DataView(t) { RowFilter = "Id > 1", Sort = "Id DESC" }; t.Rows.Add(7); => v.Count + J(v.Cast<DataRowView>().Select(r => r["id"]))"#,
            "47,4,3,2",
        ),
        (r#"t.DefaultView.Sort = "Size"; t.DefaultView[0]["Size"] = 9; => Ids(t.DefaultView.ToTable().Select())"#, "1,2,4,3"),
        (
            r#"t.Rows.Add(5, "nut"); t.Rows.Add(6, "NUT"); => J(t.DefaultView.ToTable(true, "Name").AsEnumerable().Select(r => r[0]))"#,
            "bolt,nut,O'Ring,Bolt ,NUT",
        ),
    ];
    assert_after(SAMPLES, &cases);
}

#[test]
fn builders_read_and_write_connection_strings() {
    let cases = [(
        r#"var b = new DbConnectionStringBuilder { ConnectionString = "Data Source = a b; X='c;''d'" }; b["Y"] = 1; => b.ConnectionString + b["x"]"#,
        r#"data source="a b";x="c;'d";Y=1c;'d"#,
    )];
    assert_after(SAMPLES, &cases);
}

#[test]
fn what_is_not_implemented_or_is_too_deep_is_refused() {
    let cases = [
        (r#"t.Columns.Add("Twice", typeof(int), "Id * 2")"#, "!Unsupported"),
        (r#"t.Select("", "", DataViewRowState.Deleted)"#, "!Unsupported"),
        (r#"t.Select("Id = ")"#, "!SyntaxErrorException"),
        ("t.Select(new string('(', 9000))", "!Limit: a filter is nested more than 64 deep"),
        (r#"t.Select(string.Join(" OR ", Enumerable.Range(3, 9000).Select(i => "Id = " + i))).Length"#, "2"),
    ];
    assert_after(SAMPLES, &cases);
}

#[test]
fn sql_servers_builder_knows_its_keywords_by_all_their_names() {
    let cases = [
        (
            r#"var b = new SqlConnectionStringBuilder("database=Shop;server=a;trusted_connection=yes") { ConnectTimeout = 5 }; => b + "|" + b.InitialCatalog + b.Pooling"#,
            "Data Source=a;Initial Catalog=Shop;Integrated Security=True;Connect Timeout=5|ShopTrue",
        ),
        (r#"new SqlConnectionStringBuilder("Provider=SQLNCLI11")"#, "!ArgumentException: Keyword not supported: 'provider'."),
    ];
    assert_after(SAMPLES, &cases);
}

#[test]
fn select_orders_ties_by_the_columns_of_its_filter_and_a_view_does_not() {
    let cases = [
        (
            r#"t.Rows.Add(5, "a", 2); => Ids(t.Select("Name <> 'x'", "Size")) + " " + Ids(t.Select("Size > 0 AND Name > ''"))"#,
            "3,1,5,2,4 5,1,4,2",
        ),
        (
            r#"t.Rows.Add(0, "bolt", 1); => Ids(t.Select("Name = 'bolt' AND Size > 0")) + " " + Ids(t.Select("Name = 'bolt' AND Size > 0")) + " " + Ids(t.Select("Name = 'bolt'"))"#,
            "0,1,4 0,1,4 1,4,0",
        ),
        (
            r#"t.Rows.Add(0, "bolt", 1); t.DefaultView.RowFilter = "Size > 0"; => Ids(t.DefaultView.ToTable().Select())"#,
            "1,2,4,0",
        ),
    ];
    assert_after(SAMPLES, &cases);
}
