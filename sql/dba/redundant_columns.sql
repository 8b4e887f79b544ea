-- Columns of a schema that hold the same values as another, each as often: likely copies.
--
--     psql -X -q -v schema=sales -f redundant_columns.sql
--
-- Variables: schema (public), min_distinct (10). It compares signatures, so the rows may be in
-- another order, and copies in two large tables, which are sampled apart, show only after
-- CALL profile_schema(..., exact => true). Keys numbered alike and foreign keys are left out.
\set ON_ERROR_STOP on
\if :{?schema} \else \set schema public \endif
\if :{?min_distinct} \else \set min_distinct 10 \endif

SELECT quote_ident(:'schema') AS quoted_schema \gset
CALL profile_schema(:'quoted_schema');

WITH expected (table_name, columns) AS MATERIALIZED (
    SELECT table_name, columns FROM key_candidates
    WHERE table_schema = :'schema' AND confidence >= 0.5
    UNION
    SELECT child_table, child_columns FROM dependency_candidates
    WHERE child_schema = :'schema' AND confidence >= 0.5
),
listed AS (
    SELECT s.*, expected.columns IS NOT NULL AS is_expected
    FROM column_signatures AS s
    JOIN pg_class AS c ON c.oid = to_regclass(format('%I.%I', table_schema, table_name))
    LEFT JOIN expected ON expected.table_name = s.table_name AND columns = ARRAY[column_name]
    WHERE table_schema = :'schema' AND distinct_count >= :'min_distinct' AND relkind IN ('r', 'p')
)
SELECT array_agg(format('%I.%I', table_name, column_name) ORDER BY table_name, column_name) AS copies,
    row_count, min(distinct_count) AS distinct_count
FROM listed
GROUP BY signature, row_count
HAVING count(*) > 1 AND (NOT bool_and(is_expected) OR count(DISTINCT table_name) < count(*))
ORDER BY row_count DESC, copies;
