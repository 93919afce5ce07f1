CREATE TABLE IF NOT EXISTS "sales_rejects" (
    "_source" nvarchar(1000),
    "_line" bigint,
    "_column" nvarchar(1000),
    "_reason" text,
    "_raw" text,
    "_load_id" bigint NOT NULL
);
