-- Where personal data is, and which roles can read it: a row for each column and way of access.
--
--     psql -X -q -f personal_data.sql
--
--     access            The roles
--     PUBLIC            are all roles
--     superuser         are superusers
--     owner             own the table, or inherit from its owner
--     pg_read_all_data  inherit from that role
--     grant             have SELECT on the table or the column, themselves or by inheritance
--     SET ROLE          cannot read it as they are, but may become a role that can
--
-- All but a superuser also need USAGE on the schema. A partition or a child table is listed for the
-- roles that can read it and not its parent. Where row_security is true, policies may narrow the rows.
-- Columns that could not be read, or that you may not read, come last, without a type.
--
-- Variables: schema (all). Reads a sample of changed tables; alters none.
\set ON_ERROR_STOP on
\ir choose_schemas.sql

WITH RECURSIVE found AS (
    -- Details inside text are counted, and the confidence is only that of the column's type.
    SELECT table_schema, table_name, column_name,
        concat_ws(' with ', semantic_type, details) AS semantic_type,
        CASE WHEN details IS NULL THEN confidence END AS confidence
    FROM classified_columns, LATERAL (
        SELECT string_agg(detail[1], ' or ') AS details
        FROM regexp_matches(evidence, '% hold (an? [^;]+)', 'g') AS detail
    ) AS inside
    WHERE is_personal
    UNION ALL
    SELECT table_schema, table_name, column_name, NULL, NULL FROM skipped_columns
    UNION ALL
    SELECT nspname, relname, attname, NULL, NULL
    FROM pg_attribute
    JOIN pg_class AS c ON c.oid = attrelid
    JOIN pg_namespace AS n ON n.oid = relnamespace
    WHERE nspname !~ '^(pg_|information_schema$|attrudf$)' AND relkind IN ('r', 'p', 'm', 'f')
        AND NOT relispartition AND attnum > 0 AND NOT attisdropped
        AND NOT (has_schema_privilege(n.oid, 'USAGE') AND has_column_privilege(c.oid, attnum, 'SELECT'))
), places AS (
    SELECT c.oid AS root, c.oid AS relation, column_name, semantic_type, confidence
    FROM found
    JOIN pg_namespace AS n ON n.nspname = table_schema
    JOIN pg_class AS c ON c.relnamespace = n.oid AND c.relname = table_name
    WHERE table_schema = ANY (:'schemas'::text[])
        OR NOT :{?schema} AND NOT has_schema_privilege(n.oid, 'USAGE')
    UNION
    SELECT root, inhrelid, column_name, semantic_type, confidence
    FROM places JOIN pg_inherits ON inhparent = relation
), roles AS (
    SELECT oid, rolname, rolsuper FROM pg_roles WHERE rolname !~ '^pg_'
), memberships AS MATERIALIZED (
    -- Since version 16, a membership may withhold SET ROLE.
    SELECT member.rolname AS member, other.rolname AS other
    FROM roles AS member, pg_roles AS other
    WHERE member.oid <> other.oid AND NOT member.rolsuper AND pg_has_role(
        member.oid, other.oid,
        CASE WHEN current_setting('server_version_num')::int < 160000 THEN 'MEMBER' ELSE 'SET' END
    )
), direct AS MATERIALIZED (
    SELECT places.*, rolname, CASE
        WHEN rolsuper THEN 'superuser'
        -- An owner who gave up SELECT can grant it again.
        WHEN pg_has_role(r.oid, relowner, 'USAGE') THEN 'owner'
        WHEN pg_has_role(r.oid, 'pg_read_all_data', 'USAGE') THEN 'pg_read_all_data'
        WHEN has_column_privilege(r.oid, relation, column_name, 'SELECT') THEN 'grant'
    END AS access
    FROM places JOIN pg_class AS c ON c.oid = relation, pg_roles AS r
    WHERE has_schema_privilege(r.oid, relnamespace, 'USAGE')
), to_public AS (
    SELECT places.* FROM places JOIN pg_class AS c ON c.oid = relation
    WHERE has_schema_privilege('public', relnamespace, 'USAGE')
        AND has_column_privilege('public', relation, column_name, 'SELECT')
), readers AS (
    SELECT root, relation, column_name, 'PUBLIC' AS reader, 'PUBLIC' AS access FROM to_public
    UNION ALL (
        SELECT DISTINCT ON (root, relation, column_name, reader) *
        FROM (
            SELECT root, relation, column_name, rolname AS reader, access
            FROM direct JOIN roles USING (rolname) WHERE access IS NOT NULL
            UNION ALL
            SELECT root, relation, column_name, member, 'SET ROLE'
            FROM direct JOIN memberships ON other = rolname WHERE access IS NOT NULL
        ) AS ways
        WHERE (relation, column_name) NOT IN (SELECT relation, column_name FROM to_public)
        ORDER BY root, relation, column_name, reader, access = 'SET ROLE'
    )
)
SELECT nspname AS table_schema, relname AS table_name, column_name, semantic_type,
    round(confidence::numeric, 2) AS confidence, relrowsecurity AS row_security, access,
    array_agg(DISTINCT reader ORDER BY reader) AS roles
FROM readers AS own
JOIN places USING (root, relation, column_name)
JOIN pg_class AS c ON c.oid = relation
JOIN pg_namespace AS n ON n.oid = relnamespace
WHERE relation = root OR NOT EXISTS (
    SELECT FROM readers AS above
    WHERE (above.relation, above.column_name) = (own.root, own.column_name)
        AND (above.reader = own.reader OR above.access = 'PUBLIC')
)
GROUP BY nspname, relname, column_name, semantic_type, confidence, relrowsecurity, access
ORDER BY semantic_type IS NULL, nspname, relname, column_name, access;
