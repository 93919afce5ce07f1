{% if action == "replace" %}
DROP VIEW {{ view.name }};
{% endif %}
CREATE {{ "OR REPLACE " if action == "ensure" else "" }}VIEW {{ view.name }} AS
{{ sql }};
