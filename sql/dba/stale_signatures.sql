-- The profiled tables whose signatures are out of date, or may be. Reads no table.
--
--     psql -X -q -f stale_signatures.sql
\set ON_ERROR_STOP on

SELECT table_schema, table_name, min(profiled_at) AS profiled_at,
    CASE WHEN bool_or(is_stale) THEN 'changed' ELSE 'only a refresh can tell' END AS state
FROM column_signatures
WHERE is_stale IS NOT false AND profiled_at IS NOT NULL  -- imported tables have no rows here
GROUP BY table_schema, table_name
ORDER BY profiled_at, table_schema, table_name;
