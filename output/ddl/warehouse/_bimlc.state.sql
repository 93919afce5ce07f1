CREATE TABLE IF NOT EXISTS "_bimlc_state" (
    "table_name" nvarchar(300) NOT NULL,
    "signature" nvarchar(32) NOT NULL,
    "mark" nvarchar(50),
    "column_names" text,
    PRIMARY KEY ("table_name")
);
