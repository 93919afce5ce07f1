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
