{% if action == "drop" %}
DROP INDEX IF EXISTS {{ qualified }};
{% else %}
CREATE {{ "UNIQUE " if index.unique else "" }}INDEX {{ "IF NOT EXISTS " if action == "ensure" else "" }}{{ index.name }} ON {{ table.name }} ({{ index.columns }})
{{- " WHERE " ~ index.filter if index.filter else "" }};
{% endif %}
