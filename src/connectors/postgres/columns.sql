-- The columns of the tables $1.
SELECT a.attrelid, a.attname, a.atttypid, format_type(a.atttypid, a.atttypmod), a.attnotnull, a.attgenerated <> '',
       CASE WHEN a.atthasdef THEN
           (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = a.attrelid AND adnum = a.attnum) END,
       CASE WHEN a.attidentity <> '' THEN
           (SELECT ARRAY[seqstart, seqincrement] FROM pg_depend JOIN pg_sequence ON seqrelid = objid
            WHERE refclassid = 'pg_class'::regclass AND refobjid = a.attrelid AND refobjsubid = a.attnum AND deptype = 'i') END
FROM pg_attribute AS a
WHERE a.attrelid = ANY ($1::oid[]) AND a.attnum > 0 AND NOT a.attisdropped
ORDER BY a.attrelid, a.attnum
