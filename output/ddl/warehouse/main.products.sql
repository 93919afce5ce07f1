CREATE TABLE IF NOT EXISTS "products" (
    "sku" varchar(10) NOT NULL,
    "name" nvarchar(60) NOT NULL,
    "price" decimal(9,2) NOT NULL,
    "_load_id" bigint NOT NULL,
    "_hash" binary(16)
);

CREATE UNIQUE INDEX IF NOT EXISTS "bimlc_key_products_8dc575715b28" ON "products" ("sku");
