connections:
  DW: Data Source=localhost;Initial Catalog=DW;Integrated Security=SSPI
  Sales: { type: flat_file, file_path: sales.csv, file_format: Sales }

file_formats:
  Sales:
    is_unicode: false
    code_page: 65001
    column_names_in_first_data_row: true
    columns:
      Shop: { data_type: string, length: 20, delimiter: Comma }
      Fruit: { data_type: string, length: 20, delimiter: Comma }
      Kilos: { data_type: int32, delimiter: LF }

databases:
  DW: { connection: DW }

schemas:
  mart: { database: DW }

tables:
  DimShop: { schema: DW.mart, columns: { ShopKey: int not null, Name: nvarchar(20) } }
  DimFruit: { schema: DW.mart, columns: { FruitKey: int not null, Name: nvarchar(20) } }
  FactSale: { schema: DW.mart, columns: { ShopKey: int not null, FruitKey: int not null, Kilos: int } }

packages:
  Sales:
    constraint_mode: linear
    tasks:
      Start afresh:
        type: execute_sql
        connection: DW
        sql: |
          DELETE FROM mart.FactSale
          DELETE FROM mart.DimShop
          DELETE FROM mart.DimFruit
          INSERT INTO mart.DimShop (ShopKey, Name) VALUES (1, N'Quay'), (2, N'Hill')
          INSERT INTO mart.DimFruit (FruitKey, Name) VALUES (10, N'pear'), (20, N'plum')
      Load:
        type: dataflow
        transformations:
          Read: { type: flat_file_source, connection: Sales }
          Find shop:
            type: lookup
            connection: DW
            table: mart.DimShop
            match: { Shop: Name }
            outputs: { ShopKey: ShopKey }
          Find fruit:
            type: lookup
            connection: DW
            table: mart.DimFruit
            match: { Fruit: Name }
            outputs: { FruitKey: FruitKey }
          Write: { type: ole_db_destination, connection: DW, table: mart.FactSale }
