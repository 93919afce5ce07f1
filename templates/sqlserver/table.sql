{% if guarded %}
IF OBJECT_ID({{ table.literal }}, N'U') IS NULL
{% endif %}
CREATE TABLE {{ table.name }} (
{% for column in columns %}
    {{ column.name }}
    {%- if column.computed %} AS ({{ column.computed }})
    {%- else %} {{ column.type }}
        {%- if column.identity %} IDENTITY({{ column.identity.seed }}, {{ column.identity.increment }}){% endif %}
        {{- " NOT NULL" if column.not_null else " NULL" }}
        {%- if column.default %} DEFAULT ({{ column.default }}){% endif %}
    {%- endif %}{{ "," if not loop.last or primary_key or constraints else "" }}
{% endfor %}
{% if primary_key %}
    CONSTRAINT {{ primary_key.name }} PRIMARY KEY {{ "CLUSTERED" if primary_key.clustered else "NONCLUSTERED" }} ({{ primary_key.columns }}){{ "," if constraints else "" }}
{% endif %}
{% for constraint in constraints %}
    {{ constraint }}{{ "" if loop.last else "," }}
{% endfor %}
);
