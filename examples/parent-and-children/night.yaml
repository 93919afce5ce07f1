connections:
  DW: Data Source=localhost;Initial Catalog=DW;Integrated Security=SSPI

databases:
  DW: { connection: DW }

schemas:
  ops: { database: DW }

tables:
  Journal: { schema: DW.ops, columns: { Step: nvarchar(20), Site: nvarchar(20), Batch: int } }

projects:
  Night:
    parameters: { Site: Harbour }
    packages: { Night: true, Extract: false, Publish: false }

packages:
  Night:
    constraint_mode: linear
    variables:
      Next: { data_type: int32 }
    tasks:
      Number the batch:
        type: execute_sql
        connection: DW
        sql: SELECT ISNULL(MAX(Batch), 0) + 1 FROM ops.Journal
        result_set: single_row
        results: { 0: User.Next }
      Extract: { type: execute_package, package: Extract, parameter_bindings: { Batch: User.Next } }
      Publish: { type: execute_package, package: Publish, parameter_bindings: { Batch: User.Next } }

  Extract:
    parameters:
      Batch: { data_type: int32 }
    tasks:
      Sign:
        type: execute_sql
        connection: DW
        sql: INSERT INTO ops.Journal (Step, Site, Batch) VALUES (N'extract', ?, ?)
        parameters: { 0: Site, 1: Batch }

  Publish:
    parameters:
      Batch: { data_type: int32 }
    tasks:
      Sign:
        type: execute_sql
        connection: DW
        sql: INSERT INTO ops.Journal (Step, Site, Batch) VALUES (N'publish', ?, ?)
        parameters: { 0: Site, 1: Batch }
