DELETE FROM "_bimlc_files" WHERE table_name = 'main.sales' AND NOT EXISTS (SELECT 1 FROM sqlite_master WHERE name = 'sales' COLLATE NOCASE);

CREATE TABLE IF NOT EXISTS "sales" (
    "sold_at" datetime2(0) NOT NULL,
    "store_id" int NOT NULL,
    "sku" varchar(10) NOT NULL,
    "quantity" int NOT NULL,
    "amount" money blob NOT NULL,
    "_load_id" bigint NOT NULL
);
