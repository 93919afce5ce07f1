{# Oracle takes no AS before a table's alias, and no semicolon. In a statement that starts with the mark `bimlc`, the connector puts
   the driver's quotes in place of double quotes, except in the one part marked `as written`. #}
{% macro as_written(sql) %}
(/* as written */
{{ sql }}
/* end as written */)
{%- endmacro %}
{% set relation = as_written(query) ~ " q" if query else source %}
-- step: rows
{% if query %}
{{ query }}
{% else %}
/* bimlc */ SELECT {{ columns }}
FROM {{ relation }}{{ "\nWHERE " ~ as_written(filter) if filter else "" }}
{% endif %}
{% if source and mark %}

-- step: recent_rows
/* bimlc */ SELECT {{ "*" if query else columns }}
FROM {{ relation }}
WHERE {{ as_written(filter) ~ " AND " if filter else "" }}({{ mark }} >= @mark OR {{ mark }} IS NULL)
{% endif %}
{% if source and key %}

-- step: keys
/* bimlc */ SELECT {{ key }}
FROM {{ relation }}{{ "\nWHERE " ~ as_written(filter) if filter else "" }}
{% endif %}
{% if mark_is_time %}

-- step: ceiling
/* bimlc */ SELECT {fn NOW()}
{% endif %}
