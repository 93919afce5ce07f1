connections:
  DW: Data Source=localhost;Initial Catalog=DW;Integrated Security=SSPI

databases:
  DW: { connection: DW }

schemas:
  desk: { database: DW }
  stg: { database: DW }

tables:
  Ticket:
    schema: DW.desk
    columns: { Id: int not null, Title: nvarchar(50) }
  TicketCopy:
    schema: DW.stg
    columns: { Id: int not null, Title: nvarchar(50) }

packages:
  Tickets:
    constraint_mode: linear
    variables:
      Last: { data_type: int32 }
    tasks:
      Open a ticket:  # stands in for the application that fills the source
        type: execute_sql
        connection: DW
        sql: INSERT INTO desk.Ticket (Id, Title) SELECT COUNT(*) + 1, N'Leaking tap' FROM desk.Ticket
      Find the last:
        type: execute_sql
        connection: DW
        sql: SELECT ISNULL(MAX(Id), 0) FROM stg.TicketCopy
        result_set: single_row
        results: { 0: User.Last }
      Copy the rest:
        type: dataflow
        transformations:
          Read:
            type: ole_db_source
            connection: DW
            sql: SELECT Id, Title FROM desk.Ticket WHERE Id > ?
            parameters: { 0: User.Last }
          Write: { type: ole_db_destination, connection: DW, table: stg.TicketCopy }
