-- Rows arrive by bulk load, in the table itself or in a temporary one. bimlc runs the steps that a load needs, in one transaction.

-- step: has_rows
SELECT 1 WHERE EXISTS (SELECT 1 FROM "sales");

-- step: read_rows
SELECT "sold_at", "store_id", "sku", "quantity", "amount" FROM "sales";
