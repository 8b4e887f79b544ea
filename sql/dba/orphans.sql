-- The likely foreign keys of a schema that some rows break, the worst first. Those of
-- tables that were locked or changed meanwhile come last, with what is known in their evidence.
--
--     psql -X -q -v schema=sales -f orphans.sql
--
-- Variables: schema (public), min_confidence (0.5). Reads all rows of changed tables; alters none.
\set ON_ERROR_STOP on
\if :{?schema} \else \set schema public \endif
\if :{?min_confidence} \else \set min_confidence 0.5 \endif

SELECT quote_ident(:'schema') AS quoted_schema \gset
CALL verify_dependencies(:'quoted_schema');

SELECT child_table, child_columns, parent_schema, parent_table, parent_columns, orphan_rows,
    round(100 * (1 - containment)::numeric, 2) AS orphan_percent, evidence
FROM dependency_candidates
WHERE child_schema = :'schema' AND confidence >= :'min_confidence'
    AND status IN ('has_orphans', 'candidate')
ORDER BY orphan_rows DESC NULLS LAST, child_table, child_columns;
