CREATE TABLE IF NOT EXISTS "sales_targets" (
    "store_id" int NOT NULL,
    "month" date NOT NULL,
    "revenue" money blob NOT NULL,
    "note" nvarchar(200),
    PRIMARY KEY ("store_id", "month")
);
