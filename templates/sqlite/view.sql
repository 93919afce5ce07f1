{% if action == "replace" %}
DROP VIEW {{ view.name }};
{% endif %}
CREATE VIEW {{ "IF NOT EXISTS " if action == "ensure" else "" }}{{ view.name }} AS
{{ sql }};
