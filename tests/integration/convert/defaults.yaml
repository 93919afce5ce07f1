connections:
  DW: Data Source=127.0.0.1,1;Initial Catalog=DW
sources:
  s:
    target: DW
    load: merge
    key: [id]
    history: true
    format: { header: false, quote: "'", null_values: [NA] }
    columns: { id: int not null }
    tables:
      inherits: { file: a.csv }
      undoes: { file: b.csv, load: full, key: null, history: false, format: { header: true, quote: '"', null_values: [] } }
      clears: { file: c.csv, format: null }
tables:
  t:
    connection: DW
    columns:
      Id: integer not null
      Flag: boolean
      Notes: text
      Cost: smallmoney
      Place: geography not null
      Biml: { data_type: u_int16, is_nullable: false }
      Checked: { type: "numeric(9, 2)", check_constraint: { name: Positive, check_definition: Checked > 0 } }
packages:
  p:
    variables:
      N: { data_type: int32, value: 1 }
    tasks:
      A: { type: execute_sql, connection: DW, sql: "SELECT ?", parameters: { 0: { variable: N, data_type: int32 } } }
      B: { type: container, after: [{ task: A, expression: "@N > 0" }] }
      C:
        type: dataflow
        after: B
        transformations:
          Read: { type: ole_db_source, connection: DW, sql: SELECT Id FROM t }
          Add: { type: derived_columns, columns: { One: { expression: 1, data_type: int32 } } }
          Order: { type: sort, columns: [Id, { from: One, sort: false }] }
