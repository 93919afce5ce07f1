CREATE TABLE IF NOT EXISTS "_bimlc_loads" (
    "load_id" integer PRIMARY KEY AUTOINCREMENT NOT NULL,
    "table_name" nvarchar(300) NOT NULL,
    "status" nvarchar(10) NOT NULL,
    "started_at" datetime2(6) NOT NULL,
    "finished_at" datetime2(6),
    "rows_read" bigint,
    "rows_written" bigint,
    "rows_rejected" bigint,
    "error" text
);
