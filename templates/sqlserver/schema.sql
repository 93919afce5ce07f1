{% if guarded %}
IF SCHEMA_ID({{ literal }}) IS NULL
    EXEC (N'CREATE SCHEMA ' + {{ quoted_literal }});
{% else %}
CREATE SCHEMA {{ name }};
{% endif %}
