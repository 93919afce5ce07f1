CREATE VIEW IF NOT EXISTS "revenue_by_store" AS
SELECT stores.name AS store, SUM(sales.quantity) AS units, SUM(sales.amount) AS revenue
FROM main.sales AS sales
JOIN main.stores AS stores ON stores.store_id = sales.store_id
GROUP BY stores.name;
