-- What a replace may do to a table: whether it has no rows at all, may be truncated, and may have its indexes rebuilt.
-- COPY FREEZE reaches only a plain table, and rows that wait for a trigger keep an index from being built.
SELECT plain AND pg_relation_size(oid) = 0,
       plain AND has_table_privilege(oid, 'TRUNCATE') AND NOT EXISTS (SELECT FROM pg_constraint WHERE confrelid = c.oid),
       plain AND pg_has_role(relowner, 'USAGE') AND has_schema_privilege(relnamespace, 'CREATE') AND NOT relhastriggers
FROM pg_class AS c, LATERAL (SELECT relkind = 'r' AND NOT relhassubclass) AS kind (plain)
WHERE oid = $1::text::regclass
