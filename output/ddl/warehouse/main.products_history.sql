CREATE TABLE IF NOT EXISTS "products_history" (
    "sku" varchar(10) NOT NULL,
    "name" nvarchar(60) NOT NULL,
    "price" decimal(9,2) NOT NULL,
    "_load_id" bigint NOT NULL,
    "_valid_from" datetime2(6) NOT NULL,
    "_valid_to" datetime2(6)
);

CREATE INDEX IF NOT EXISTS "bimlc_ix_products_history_69de48ab4bba" ON "products_history" ("sku", "_valid_from");
