{% set separate_key = primary_key and not key_is_identity %}
CREATE TABLE {{ "IF NOT EXISTS " if guarded else "" }}{{ table.name }} (
{% for column in columns %}
    {{ column.name }} {{ "integer PRIMARY KEY AUTOINCREMENT" if column.identity and not separate_key else column.type }}
    {%- if column.identity and column.identity.seed > 1 and not separate_key %} /* from {{ column.identity.seed }} */{% endif %}
    {%- if column.computed %} GENERATED ALWAYS AS ({{ column.computed }})
    {%- elif column.default %} DEFAULT ({{ column.default }}){% endif %}
    {{- " NOT NULL" if column.not_null and not column.computed else "" }}{{ "," if not loop.last or separate_key or constraints else "" }}
{% endfor %}
{% if separate_key %}
    PRIMARY KEY ({{ primary_key.columns }}){{ "," if constraints else "" }}
{% endif %}
{% for constraint in constraints %}
    {{ constraint }}{{ "" if loop.last else "," }}
{% endfor %}
);
{% for column in columns if column.identity and column.identity.seed > 1 and not separate_key %}
INSERT INTO sqlite_sequence (name, seq) SELECT {{ table.bare_literal }}, {{ column.identity.seed - 1 }}
WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = {{ table.bare_literal }});
{% endfor %}
