-- Finds each of the schemas $1 and names $2. With a schema it reads the catalog itself, since to_regclass would fail
-- for all the names if the role may not use one schema.
SELECT wanted.position, c.oid, (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace), c.relname, c.relkind IN ('v', 'm')
FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS wanted (schema, name, position)
JOIN pg_class AS c ON c.oid = CASE
    WHEN wanted.schema IS NULL THEN to_regclass(quote_ident(wanted.name))::oid
    WHEN wanted.schema = 'pg_temp' THEN to_regclass('pg_temp.' || quote_ident(wanted.name))::oid
    ELSE (SELECT oid FROM pg_class
          WHERE relname = wanted.name::name AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = wanted.schema::name))
    END
WHERE c.relkind IN ('r', 'p', 'f', 'v', 'm')
