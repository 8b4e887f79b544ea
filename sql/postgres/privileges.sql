-- Who sees and who changes what is stored. As with pg_stats, the tables are closed, and views
-- that check the caller's rights on every read stand before them.

CREATE OR REPLACE VIEW attrudf.readable_tables AS
SELECT
    c.oid AS relation,
    row_security_active(c.oid) AS is_filtered,
    pg_has_role(c.relowner, 'USAGE') AS is_owned
FROM pg_class AS c
WHERE has_any_column_privilege(c.oid, 'SELECT')
    AND has_schema_privilege(c.relnamespace, 'USAGE')
    AND NOT pg_is_other_temp_schema(c.relnamespace);
COMMENT ON VIEW attrudf.readable_tables IS 'The relations of which the caller may read a column.';

CREATE OR REPLACE VIEW attrudf.visible_profiles WITH (security_barrier) AS
SELECT p.*
FROM attrudf.profiles AS p
WHERE (p.author_name IS NULL OR pg_get_userbyid(p.author) = current_user)
    AND EXISTS (
        SELECT FROM attrudf.readable_tables AS t
        WHERE t.relation = p.relation
            AND (NOT t.is_filtered OR p.is_filtered AND p.author_name IS NOT NULL)
    );
COMMENT ON VIEW attrudf.visible_profiles IS 'The profiles that the caller may see.';

CREATE OR REPLACE VIEW attrudf.own_profiles WITH (security_barrier) AS
SELECT p.*
FROM attrudf.visible_profiles AS p
WHERE p.author_name IS NOT NULL
    OR (SELECT t.is_owned FROM attrudf.readable_tables AS t WHERE t.relation = p.relation)
WITH CHECK OPTION;
COMMENT ON VIEW attrudf.own_profiles IS 'The profiles that the caller may add and remove.';

CREATE OR REPLACE VIEW attrudf.visible_signatures WITH (security_barrier) AS
SELECT s.*
FROM attrudf.signatures AS s
WHERE has_column_privilege(s.relation, s.column_number, 'SELECT')
    AND (
        SELECT p.relation = s.relation FROM attrudf.visible_profiles AS p WHERE p.id = s.profile_id
    );
COMMENT ON VIEW attrudf.visible_signatures IS 'The signatures that the caller may see.';

CREATE OR REPLACE VIEW attrudf.own_signatures WITH (security_barrier) AS
SELECT s.*
FROM attrudf.signatures AS s
WHERE has_column_privilege(s.relation, s.column_number, 'SELECT')
    AND (SELECT p.relation = s.relation FROM attrudf.own_profiles AS p WHERE p.id = s.profile_id)
WITH CHECK OPTION;
COMMENT ON VIEW attrudf.own_signatures IS 'The signatures that the caller may add.';

CREATE OR REPLACE VIEW attrudf.visible_notes WITH (security_barrier) AS
SELECT n.*
FROM attrudf.notes AS n
WHERE (n.author_name IS NULL OR pg_get_userbyid(n.author) = current_user)
    AND NOT EXISTS (
        SELECT FROM unnest(n.addresses) AS a
        WHERE CASE has_column_privilege(a.relation, a.column_number, 'SELECT')
            WHEN true THEN NOT EXISTS (
                SELECT FROM attrudf.readable_tables AS t
                WHERE t.relation = a.relation AND (NOT t.is_filtered OR n.author_name IS NOT NULL)
            ) AND NOT (n.outlives_places AND pg_is_other_temp_schema(
                (SELECT relnamespace FROM pg_class WHERE oid = a.relation)
            ))
            WHEN false THEN true
            ELSE NOT n.outlives_places -- the column is gone
        END
    );
COMMENT ON VIEW attrudf.visible_notes IS 'The notes that the caller may see.';

CREATE OR REPLACE VIEW attrudf.own_notes WITH (security_barrier) AS
SELECT n.*
FROM attrudf.visible_notes AS n
WHERE n.author_name IS NOT NULL
    OR NOT n.outlives_places AND (
        SELECT bool_and(t.is_owned)
        FROM unnest(n.addresses) AS a
        JOIN attrudf.readable_tables AS t ON t.relation = a.relation
    )
WITH CHECK OPTION;
COMMENT ON VIEW attrudf.own_notes IS 'The notes that the caller may add and remove.';

-- Default privileges may have opened the tables when they were made.
DO $$
DECLARE
    grantee text;
BEGIN
    FOR grantee IN
        SELECT DISTINCT CASE acl.grantee WHEN 0 THEN 'PUBLIC' ELSE acl.grantee::regrole::text END
        FROM pg_class AS c, aclexplode(c.relacl) AS acl
        WHERE c.relnamespace = 'attrudf'::regnamespace AND acl.grantee <> c.relowner
    LOOP
        EXECUTE 'REVOKE ALL ON ALL TABLES IN SCHEMA attrudf FROM ' || grantee;
    END LOOP;
END
$$;

GRANT SELECT ON attrudf.readable_tables, attrudf.visible_profiles, attrudf.visible_signatures,
    attrudf.visible_notes TO PUBLIC;
-- Locking a row takes the right to update some column of it.
GRANT SELECT, INSERT, DELETE, UPDATE (saved_at) ON attrudf.own_profiles, attrudf.own_notes TO PUBLIC;
GRANT INSERT ON attrudf.own_signatures TO PUBLIC;
