{# The views that read the object, with their owners, options, grants, comments and triggers. A view itself has only the last five to restore. #}
{% if is_view or columns %}
WITH RECURSIVE reader (oid, depth) AS (
    SELECT {{ object.literal }}::regclass::oid, 0
    UNION
    SELECT r.ev_class, reader.depth + 1
    FROM reader
    JOIN pg_depend AS d ON d.refobjid = reader.oid AND d.refclassid = 'pg_class'::regclass AND d.classid = 'pg_rewrite'::regclass
    JOIN pg_rewrite AS r ON r.oid = d.objid AND r.ev_class <> reader.oid
    WHERE reader.depth < 100
    {% if columns %}
      AND (reader.depth > 0 OR d.refobjsubid IN (SELECT attnum FROM pg_attribute WHERE attrelid = reader.oid AND attname IN ({{ columns }})))
    {% endif %}
),
named AS (
    SELECT c.*, format('%I.%I', n.nspname, c.relname) AS name, deepest.depth
    FROM (SELECT oid, MAX(depth) AS depth FROM reader GROUP BY oid) AS deepest
    JOIN pg_class AS c ON c.oid = deepest.oid
    JOIN pg_namespace AS n ON n.oid = c.relnamespace
    WHERE deepest.depth > 0 OR c.relkind = 'v'
)
SELECT name,
    CASE WHEN depth = 0 THEN '' WHEN relkind = 'v' THEN format('DROP VIEW %s;', name) END,
    CASE WHEN relkind = 'v' THEN concat_ws(E'\n',
        'ALTER VIEW ' || name || ' SET (' || array_to_string(reloptions, ', ') || ');',
        (SELECT string_agg(format('GRANT %s%s ON %s TO %s%s;', a.privilege_type, acl.columns, name,
                CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END,
                CASE WHEN a.is_grantable THEN ' WITH GRANT OPTION' END), E'\n')
         FROM (SELECT relacl AS list, '' AS columns
               UNION ALL SELECT attacl, format(' (%I)', attname) FROM pg_attribute WHERE attrelid = named.oid) AS acl,
            aclexplode(acl.list) AS a
         WHERE a.grantee <> relowner),
        'COMMENT ON VIEW ' || name || ' IS ' || quote_literal(obj_description(oid, 'pg_class')) || ';',
        (SELECT string_agg(pg_get_triggerdef(t.oid) || ';', E'\n') FROM pg_trigger AS t WHERE t.tgrelid = named.oid),
        format('ALTER VIEW %s OWNER TO %s;', name, relowner::regrole)) END,
    CASE WHEN depth > 0 AND relkind = 'v' THEN format(E'CREATE VIEW %s AS\n%s', name, pg_get_viewdef(oid)) END
FROM named
ORDER BY depth, name;
{% endif %}
