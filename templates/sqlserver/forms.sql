{# The pieces of the common templates that each database spells in its own way. #}
{% macro update(table, assignments, other) %}
UPDATE t
SET {{ assignments }}
FROM {{ table }} AS t{{ ", " ~ other ~ " AS w" if other else "" }}
{%- endmacro %}
{% macro delete(table) %}DELETE t FROM {{ table }} AS t{% endmacro %}
{% macro differ(left, right) %}EXISTS (SELECT {{ left }} EXCEPT SELECT {{ right }}){% endmacro %}
{% macro greatest_first(column) %}{{ column }} DESC{% endmacro %}
{% macro first_row(columns, rest) %}SELECT TOP 1 {{ columns }} FROM {{ rest }};{% endmacro %}
{% macro count() %}COUNT_BIG(*){% endmacro %}
{% macro insert_returning(table, columns, values, returned) %}
INSERT INTO {{ table }} ({{ columns }}) OUTPUT inserted.{{ returned }} VALUES ({{ values }});
{%- endmacro %}
{# SELECT INTO gives the copy the table's collations rather than those of tempdb. #}
{% macro create_like(name, table, columns, typed_columns, numbered) %}
SELECT TOP 0 {{ columns }}{{ ", CAST(0 AS int) AS _file, CAST(0 AS bigint) AS _row" if numbered else "" }}
INTO {{ name }}
FROM {{ table }};
{%- endmacro %}
{% macro prepare(name, bare_name, key) %}{% endmacro %}
{% macro read_hashes(table, literal, condition) %}
SELECT ISNULL(t._hash, 0x00000000000000000000000000000000) AS hashes FROM {{ table }} AS t WHERE 1 = 1{{ condition }};
{%- endmacro %}
{% macro clock() %}SELECT CASE WHEN SYSDATETIME() < SYSUTCDATETIME() THEN SYSDATETIME() ELSE SYSUTCDATETIME() END AS now;{% endmacro %}
{# Every row below this one is committed. #}
{% macro settled_rowversion() %}SELECT MIN_ACTIVE_ROWVERSION() AS mark;{% endmacro %}
{% macro schemas() %}SELECT name FROM sys.schemas;{% endmacro %}
{% macro table_is_missing() %}OBJECT_ID(@quoted) IS NULL{% endmacro %}
{% macro cascades(names) %}
SELECT OBJECT_NAME(parent_object_id) FROM sys.foreign_keys
WHERE referenced_object_id = OBJECT_ID({{ names.table_literal }}) AND delete_referential_action > 0;
{%- endmacro %}
