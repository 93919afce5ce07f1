connections:
  DW: Data Source=localhost;Initial Catalog=DW;Integrated Security=SSPI

sources:
  stg:
    target: DW
    format: { delimiter: ",", row_delimiter: "\n" }
    tables:
      Trip: { file: trips.csv, columns: { Van: nvarchar(10) not null, Miles: int } }
      Van: { file: vans.csv, columns: { Van: nvarchar(10) not null, Depot: nvarchar(20) not null } }
