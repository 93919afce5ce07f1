CREATE TABLE IF NOT EXISTS "_bimlc_format" (
    "version" int NOT NULL,
    PRIMARY KEY ("version")
);

INSERT INTO "_bimlc_format" (version) SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM "_bimlc_format");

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

CREATE TABLE IF NOT EXISTS "_bimlc_state" (
    "table_name" nvarchar(300) NOT NULL,
    "signature" nvarchar(32) NOT NULL,
    "mark" nvarchar(50),
    "column_names" text,
    PRIMARY KEY ("table_name")
);

CREATE TABLE IF NOT EXISTS "_bimlc_files" (
    "table_name" nvarchar(300) NOT NULL,
    "load_id" bigint NOT NULL,
    "position" int NOT NULL,
    "path" text NOT NULL,
    "size" bigint NOT NULL,
    "modified" bigint NOT NULL,
    "hash" nvarchar(32) NOT NULL,
    "last_line" bigint NOT NULL,
    "last_row_hash" nvarchar(32) NOT NULL,
    PRIMARY KEY ("table_name", "load_id", "position")
);

CREATE TABLE IF NOT EXISTS "sales_targets" (
    "store_id" int NOT NULL,
    "month" date NOT NULL,
    "revenue" money blob NOT NULL,
    "note" nvarchar(200),
    PRIMARY KEY ("store_id", "month")
);

CREATE TABLE IF NOT EXISTS "stores" (
    "store_id" int NOT NULL,
    "name" nvarchar(40) NOT NULL,
    "opened" date,
    "_load_id" bigint NOT NULL
);

CREATE TABLE IF NOT EXISTS "products" (
    "sku" varchar(10) NOT NULL,
    "name" nvarchar(60) NOT NULL,
    "price" decimal(9,2) NOT NULL,
    "_load_id" bigint NOT NULL,
    "_hash" binary(16)
);

CREATE UNIQUE INDEX IF NOT EXISTS "bimlc_key_products_8dc575715b28" ON "products" ("sku");

CREATE TABLE IF NOT EXISTS "products_history" (
    "sku" varchar(10) NOT NULL,
    "name" nvarchar(60) NOT NULL,
    "price" decimal(9,2) NOT NULL,
    "_load_id" bigint NOT NULL,
    "_valid_from" datetime2(6) NOT NULL,
    "_valid_to" datetime2(6)
);

CREATE INDEX IF NOT EXISTS "bimlc_ix_products_history_69de48ab4bba" ON "products_history" ("sku", "_valid_from");

DELETE FROM "_bimlc_files" WHERE table_name = 'main.sales' AND NOT EXISTS (SELECT 1 FROM sqlite_master WHERE name = 'sales' COLLATE NOCASE);

CREATE TABLE IF NOT EXISTS "sales" (
    "sold_at" datetime2(0) NOT NULL,
    "store_id" int NOT NULL,
    "sku" varchar(10) NOT NULL,
    "quantity" int NOT NULL,
    "amount" money blob NOT NULL,
    "_load_id" bigint NOT NULL
);

CREATE TABLE IF NOT EXISTS "sales_rejects" (
    "_source" nvarchar(1000),
    "_line" bigint,
    "_column" nvarchar(1000),
    "_reason" text,
    "_raw" text,
    "_load_id" bigint NOT NULL
);

CREATE VIEW IF NOT EXISTS "revenue_by_store" AS
SELECT stores.name AS store, SUM(sales.quantity) AS units, SUM(sales.amount) AS revenue
FROM main.sales AS sales
JOIN main.stores AS stores ON stores.store_id = sales.store_id
GROUP BY stores.name;
