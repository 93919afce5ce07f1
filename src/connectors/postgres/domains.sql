-- Each domain, and the type under it, which may be another domain.
SELECT oid, typbasetype, format_type(typbasetype, typtypmod) FROM pg_type WHERE typtype = 'd'
