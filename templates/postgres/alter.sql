{% for column in added %}
ALTER TABLE {{ table.name }} ADD COLUMN {{ column.name }} {{ column.type }}
{%- if column.computed %} GENERATED ALWAYS AS ({{ column.computed }}) STORED
{%- elif column.default %} DEFAULT {{ column.default }}{{ " NOT NULL" if column.not_null else "" }}{% endif %};
{% endfor %}
{% for column in retyped %}
ALTER TABLE {{ table.name }} ALTER COLUMN {{ column.name }} TYPE {{ column.type }} USING {{ column.name }}::{{ column.type }};
{% endfor %}
{% for column in relaxed %}
ALTER TABLE {{ table.name }} ALTER COLUMN {{ column.name }} DROP NOT NULL;
{% endfor %}
