-- The foreign keys that a schema should declare, as a script to read, edit and then run.
--
--     psql -X -q -v schema=sales -f missing_foreign_keys.sql > foreign_keys.sql
--
-- Variables: schema (public), min_confidence (0.5). Reads all rows of changed tables; alters none.
\set ON_ERROR_STOP on
\if :{?schema} \else \set schema public \endif
\if :{?min_confidence} \else \set min_confidence 0.5 \endif

SELECT quote_ident(:'schema') AS quoted_schema \gset
CALL verify_dependencies(:'quoted_schema');

SELECT format(E'-- %s, confidence %s: %s\n%s\n', status, round(confidence::numeric, 2), evidence, ddl)
FROM dependency_candidates
WHERE child_schema = :'schema' AND confidence >= :'min_confidence' AND ddl IS NOT NULL
ORDER BY child_table, child_columns
\g (format=unaligned tuples_only)
