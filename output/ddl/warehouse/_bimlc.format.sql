CREATE TABLE IF NOT EXISTS "_bimlc_format" (
    "version" int NOT NULL,
    PRIMARY KEY ("version")
);

INSERT INTO "_bimlc_format" (version) SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM "_bimlc_format");
