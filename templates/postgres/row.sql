INSERT INTO {{ table.name }} ({{ columns }})
SELECT {{ values }}
WHERE NOT EXISTS ({{ probe }});
{% if identity and identity.rises %}
SELECT setval(numbers, top)
FROM (SELECT pg_get_serial_sequence({{ table.literal }}, {{ identity.literal }})::regclass, max({{ identity.name }}) FROM {{ table.name }}) AS kept (numbers, top)
JOIN pg_sequence ON seqrelid = numbers
WHERE top > coalesce(pg_sequence_last_value(numbers), seqstart - 1);
{% endif %}
