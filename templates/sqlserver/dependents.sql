{# A view keeps the column types that it was created with until it is refreshed. Views are altered in place, so their grants stay. #}
{% if columns %}
SELECT v.name, N'', N'EXEC sp_refreshview N''' + REPLACE(QUOTENAME(SCHEMA_NAME(v.schema_id)) + N'.' + QUOTENAME(v.name), N'''', N'''''') + N''';'
FROM sys.views AS v
JOIN sys.sql_modules AS m ON m.object_id = v.object_id
WHERE m.is_schema_bound = 0 AND m.definition + N' ' LIKE N'%[^a-z0-9_]' + REPLACE({{ object.bare_literal }}, N'[', N'[[]') + N'[^a-z0-9_]%'
ORDER BY v.create_date;
{% endif %}
