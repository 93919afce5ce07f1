-- A row for each column or expression of each index on the tables $1.
SELECT i.indrelid, (SELECT relname FROM pg_class WHERE oid = i.indexrelid), i.indisprimary, i.indisunique,
       pg_get_expr(i.indpred, i.indrelid, true),
       coalesce((SELECT attname::text FROM pg_attribute WHERE attrelid = i.indrelid AND attnum = part.attnum),
                pg_get_indexdef(i.indexrelid, part.position::int, true)),
       part.position > i.indnkeyatts, coalesce(i.indoption[part.position - 1] & 1 = 1, false)
FROM pg_index AS i, unnest(i.indkey::smallint[]) WITH ORDINALITY AS part (attnum, position)
WHERE i.indrelid = ANY ($1::oid[])
ORDER BY 1, 2, part.position
