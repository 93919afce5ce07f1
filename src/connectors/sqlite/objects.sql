-- Temporary objects come last, since they hide others of the same name.
SELECT 'main', type, name, sql FROM main.sqlite_schema WHERE type <> 'trigger'
UNION ALL
SELECT 'temp', type, name, sql FROM temp.sqlite_schema WHERE type <> 'trigger'
