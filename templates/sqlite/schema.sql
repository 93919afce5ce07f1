{# SQLite has no schemas: `schema.table` is the table `schema_table`. #}
