connections:
  Mail: { type: smtp, smtp_server: "127.0.0.1:1" }
  Book:
    type: excel
    connection_string: Data Source=a.xlsx;Extended Properties="Excel 12.0;HDR=NO"
projects:
  Nightly:
    parameters: { Region: north }
    packages: { main: true, child: false }
packages:
  main:
    constraint_mode: linear
    variables:
      File:
      N: { data_type: int32, value: 0 }
    connections:
      Orders:
        expressions: { ConnectionString: "@[User::File]" }
    tasks:
      Count:
        type: execute_sql
        connection: DW
        sql: SELECT COUNT(*) FROM dbo.Sale WHERE Region = ?
        parameters: { 0: Region }
        result_set: single_row
        results: { 0: N }
      Each:
        type: for_each_file_loop
        folder: inbox
        files: "*.csv"
        variable_mappings: { 0: File }
        tasks:
          Load:
            type: dataflow
            transformations:
              Read: { type: flat_file_source, connection: Orders }
              Derive:
                type: derived_columns
                columns:
                  Twice: { data_type: int64, expression: Id * 2 }
              Find:
                type: lookup
                connection: DW
                sql: SELECT Code, ProductKey FROM dbo.Product
                match: [Code]
                outputs: { ProductKey: Product }
                no_match_behavior: redirect_rows_to_no_match_output
              Split: { type: conditional_split, outputs: { Big: Twice > 9 } }
              All: { type: union_all, inputs: [Split.Big, Find.NoMatch] }
              Order: { type: sort, columns: { Id: desc } }
              Write: { type: ole_db_destination, connection: DW, table: dbo.Sale }
          Archive: { type: file_system, after: Load, operation: move_file, source_variable: File, destination: archive }
          Tell:
            type: send_mail
            after: [{ task: Load, outcome: failure, expression: "@N > 0" }]
            connection: Mail
            from: a@example.test
            to: b@example.test
            expressions: { Subject: "@[User::File]" }
      Call: { type: execute_package, package: child, parameter_bindings: { Times: N } }
  child:
    parameters:
      Times: { data_type: int32, value: 1 }
    tasks:
      Repeat: { type: for_loop, while: "@N < @[$Package::Times]", step: "@N = @N + 1" }
    events:
      Failed:
        event_type: on_error
        tasks:
          Note: { type: expression, expression: "@File = @[System::ErrorDescription]" }
