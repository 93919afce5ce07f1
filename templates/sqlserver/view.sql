{% if action == "ensure" %}
IF OBJECT_ID({{ view.literal }}, N'V') IS NULL
    EXEC (N'CREATE VIEW ' + {{ view.literal }} + N' AS ' + {{ sql_literal }});
{% else %}
{{ "ALTER" if action == "replace" else "CREATE" }} VIEW {{ view.name }} AS
{{ sql }};
{% endif %}
