-- Rows arrive by bulk load, in the table itself or in a temporary one. bimlc runs the steps that a load needs, in one transaction.

-- step: has_rows
SELECT 1 WHERE EXISTS (SELECT 1 FROM "stores");

-- step: read_rows
SELECT "store_id", "name", "opened" FROM "stores";
