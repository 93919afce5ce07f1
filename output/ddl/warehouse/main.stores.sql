CREATE TABLE IF NOT EXISTS "stores" (
    "store_id" int NOT NULL,
    "name" nvarchar(40) NOT NULL,
    "opened" date,
    "_load_id" bigint NOT NULL
);
