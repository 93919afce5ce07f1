{% if identity %}
SET IDENTITY_INSERT {{ table.name }} ON;
{% endif %}
INSERT INTO {{ table.name }} ({{ columns }})
SELECT {{ values }}
WHERE NOT EXISTS ({{ probe }});
{% if identity %}
SET IDENTITY_INSERT {{ table.name }} OFF;
{% endif %}
