{# Indexes and triggers go with their table or view. Dropping a table would delete from those whose foreign keys refer to it. #}
SELECT name, '', sql || ';'
FROM sqlite_master
WHERE tbl_name = {{ object.bare_literal }} COLLATE NOCASE AND type IN ('index', 'trigger') AND sql IS NOT NULL
UNION ALL
SELECT m.name, NULL, NULL
FROM sqlite_master AS m, pragma_foreign_key_list(m.name) AS f
WHERE m.type = 'table' AND f."table" = {{ object.bare_literal }} COLLATE NOCASE;
