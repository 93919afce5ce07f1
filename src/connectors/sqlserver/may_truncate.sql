-- Whether TRUNCATE is allowed, and safe: it would fail any snapshot that is open and reads the table afterwards.
SELECT COUNT(*)
FROM sys.tables AS t
WHERE t.object_id = OBJECT_ID(@table)
    AND HAS_PERMS_BY_NAME(@table, 'OBJECT', 'ALTER') = 1
    AND t.is_replicated = 0 AND t.is_merge_published = 0 AND t.is_tracked_by_cdc = 0
    AND ISNULL(OBJECTPROPERTY(t.object_id, 'TableHasForeignRef'), 0) = 0
    AND ISNULL(OBJECTPROPERTY(t.object_id, 'TableTemporalType'), 0) = 0
    AND ISNULL(OBJECTPROPERTY(t.object_id, 'TableIsMemoryOptimized'), 0) = 0
    AND EXISTS (SELECT 1 FROM sys.databases WHERE name = DB_NAME() AND snapshot_isolation_state = 0)
    -- Only an owner may ask which tables an indexed view uses.
    AND NOT EXISTS (SELECT 1 FROM sys.views AS v JOIN sys.indexes AS i ON i.object_id = v.object_id);
