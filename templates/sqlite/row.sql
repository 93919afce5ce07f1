INSERT INTO {{ table.name }} ({{ columns }})
SELECT {{ values }}
WHERE NOT EXISTS ({{ probe }});
