{% for column in added %}
ALTER TABLE {{ table.name }} ADD {{ column.name }}
{%- if column.computed %} AS ({{ column.computed }})
{%- else %} {{ column.type }}{{ " NOT NULL" if column.not_null else " NULL" }}{{ " DEFAULT (" ~ column.default ~ ")" if column.default else "" }}{% endif %};
{% endfor %}
{% for column in retyped if column.cut %}
UPDATE {{ table.name }} SET {{ column.name }} = LEFT({{ column.name }}, {{ column.cut }});
{% endfor %}
{# Without NOT NULL, ALTER COLUMN makes a column nullable. #}
{% for column in retyped + relaxed %}
ALTER TABLE {{ table.name }} ALTER COLUMN {{ column.name }} {{ column.type }}{{ " NOT NULL" if column.not_null else "" }};
{% endfor %}
