# SQLite has no schemas, but knows its tables as `main.name`; so the view below runs on all three databases.
sources:
  shop:
    target: warehouse
    schema: main
    tables:
      # Replaced by each run.
      stores:
        file: data/stores.csv
        columns:
          store_id: int not null
          name: nvarchar(40) not null
          opened: date

      # Change a price in the file and run again: one row is written, and products_history keeps both versions.
      products:
        file: data/products.csv
        load: merge
        key: [sku]
        deletes: remove
        history: true
        columns:
          sku: varchar(10) not null
          name: nvarchar(60) not null
          price: decimal(9,2) not null

      # Each file is loaded once. Add one for another day, and only its rows are read.
      sales:
        file: data/sales_*.csv
        load: append
        on_error: reject
        columns:
          sold_at: datetime2(0) not null
          store_id: int not null
          sku: varchar(10) not null
          quantity: int not null
          amount: money not null

views:
  main.revenue_by_store:
    connection: warehouse
    sql: |
      SELECT stores.name AS store, SUM(sales.quantity) AS units, SUM(sales.amount) AS revenue
      FROM main.sales AS sales
      JOIN main.stores AS stores ON stores.store_id = sales.store_id
      GROUP BY stores.name
