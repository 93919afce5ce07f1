{% import forms_file as forms %}
-- step: rows
{% if query %}
{{ query }};
{% else %}
SELECT {{ columns }}
FROM {{ source }}{{ "\nWHERE " ~ filter if filter else "" }};
{% endif %}
{% if source and mark %}

-- step: recent_rows
SELECT {{ "*" if query else columns }}
FROM {{ source }}
WHERE {{ "(" ~ filter ~ ") AND " if filter else "" }}({{ mark }} >= @mark OR {{ mark }} IS NULL);
{% endif %}
{% if source and key %}

-- step: keys
SELECT {{ key }}
FROM {{ source }}{{ "\nWHERE " ~ filter if filter else "" }};
{% endif %}
{% if mark_is_time %}

-- step: ceiling
{{ forms.clock() }}
{% elif mark_is_rowversion %}

-- step: ceiling
{{ forms.settled_rowversion() }}
{% endif %}
