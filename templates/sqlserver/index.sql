{% if action == "drop" %}
DROP INDEX {{ index.name }} ON {{ table.name }};
{% else %}
{% if action == "ensure" %}
IF NOT EXISTS (SELECT 1 FROM sys.indexes WHERE object_id = OBJECT_ID({{ table.literal }}) AND name = {{ index.literal }})
{% endif %}
CREATE {{ "UNIQUE " if index.unique else "" }}{{ "CLUSTERED" if index.clustered else "NONCLUSTERED" }} INDEX {{ index.name }} ON {{ table.name }} ({{ index.columns }})
{{- " INCLUDE (" ~ index.include ~ ")" if index.include else "" }}{{ " WHERE " ~ index.filter if index.filter else "" }};
{% endif %}
