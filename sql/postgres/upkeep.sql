-- Keeps stored rows pointing at the right role and column through renames, drops and restores.

CREATE OR REPLACE VIEW attrudf.live_columns AS
SELECT attrelid::regclass AS relation, attname AS column_name, attnum AS column_number
FROM pg_attribute
WHERE attnum > 0 AND NOT attisdropped;
COMMENT ON VIEW attrudf.live_columns IS 'The name and number that each column has now.';
GRANT SELECT ON attrudf.live_columns TO PUBLIC;

CREATE OR REPLACE FUNCTION attrudf.derive_numbers() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF TG_TABLE_NAME = 'signatures' THEN
        NEW.column_number := (
            SELECT column_number FROM attrudf.live_columns
            WHERE relation::oid = NEW.relation::oid AND column_name = NEW.column_name
        );
        RETURN NEW;
    END IF;
    NEW.author := (SELECT oid FROM pg_roles WHERE rolname = NEW.author_name);
    IF TG_TABLE_NAME = 'notes' THEN
        NEW.addresses := ARRAY(
            SELECT (a.relation, a.column_name, live.column_number)::attrudf.column_address
            FROM unnest(NEW.addresses) WITH ORDINALITY AS a
            LEFT JOIN attrudf.live_columns AS live
                ON live.relation::oid = a.relation::oid AND live.column_name = a.column_name
            ORDER BY a.ordinality
        );
    END IF;
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION attrudf.derive_numbers IS 'Looks up role and column numbers by name.';

CREATE OR REPLACE TRIGGER derive_numbers BEFORE INSERT ON attrudf.profiles
FOR EACH ROW EXECUTE FUNCTION attrudf.derive_numbers();
CREATE OR REPLACE TRIGGER derive_numbers BEFORE INSERT ON attrudf.signatures
FOR EACH ROW EXECUTE FUNCTION attrudf.derive_numbers();
CREATE OR REPLACE TRIGGER derive_numbers BEFORE INSERT ON attrudf.notes
FOR EACH ROW EXECUTE FUNCTION attrudf.derive_numbers();

CREATE OR REPLACE FUNCTION attrudf.current_addresses(addresses attrudf.column_address[])
RETURNS attrudf.column_address[] LANGUAGE sql STABLE
RETURN ARRAY(
    SELECT (a.relation, live.column_name, a.column_number)::attrudf.column_address
    FROM unnest(addresses) WITH ORDINALITY AS a
    LEFT JOIN attrudf.live_columns AS live
        ON live.relation::oid = a.relation::oid AND live.column_number = a.column_number
    ORDER BY a.ordinality
);
COMMENT ON FUNCTION attrudf.current_addresses IS 'The same columns under their present names.';

CREATE OR REPLACE FUNCTION attrudf.follow_renames() RETURNS event_trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET lock_timeout = '100ms'
AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_event_trigger_ddl_commands() WHERE objsubid > 0) THEN
        RETURN;
    END IF;
    UPDATE attrudf.signatures AS s
    SET column_name = live.column_name
    FROM attrudf.live_columns AS live
    WHERE live.relation::oid = s.relation::oid AND live.column_number = s.column_number
        AND live.column_name <> s.column_name;
    UPDATE attrudf.notes
    SET addresses = attrudf.current_addresses(addresses)
    WHERE addresses <> attrudf.current_addresses(addresses);
EXCEPTION WHEN OTHERS THEN
    -- The user's DDL comes first. The next rename catches up.
    NULL;
END
$$;
COMMENT ON FUNCTION attrudf.follow_renames IS 'Keeps stored column names ready for pg_dump.';

DROP EVENT TRIGGER IF EXISTS attrudf_follow_renames;
CREATE EVENT TRIGGER attrudf_follow_renames ON ddl_command_end
WHEN TAG IN ('ALTER TABLE', 'ALTER VIEW', 'ALTER MATERIALIZED VIEW', 'ALTER FOREIGN TABLE')
EXECUTE FUNCTION attrudf.follow_renames();
COMMENT ON EVENT TRIGGER attrudf_follow_renames IS 'Keeps stored column names ready for pg_dump.';

CREATE OR REPLACE FUNCTION attrudf.forget_dropped() RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    DELETE FROM attrudf.profiles WHERE id IN (
        SELECT id FROM attrudf.profiles
        WHERE NOT EXISTS (SELECT FROM pg_class WHERE oid = relation)
        FOR UPDATE SKIP LOCKED
    );
    DELETE FROM attrudf.notes WHERE id IN (
        SELECT id FROM attrudf.notes
        WHERE NOT outlives_places AND EXISTS (
            SELECT FROM unnest(attrudf.current_addresses(addresses)) WHERE column_name IS NULL
        )
        FOR UPDATE SKIP LOCKED
    );
END;
COMMENT ON FUNCTION attrudf.forget_dropped IS 'Removes what is stored about tables that are gone.';

-- pg_dump leaves out what it could not restore, or would restore onto another column.
CREATE OR REPLACE FUNCTION attrudf.is_dumped(relation regclass, column_name name, column_number smallint)
RETURNS boolean LANGUAGE sql STABLE
RETURN EXISTS (
    SELECT FROM pg_class AS c
    WHERE c.oid = relation AND c.relpersistence <> 't' AND (
        column_name IS NULL AND column_number = 0 OR EXISTS (
            SELECT FROM pg_attribute
            WHERE attrelid = c.oid AND attname = column_name AND attnum = column_number
        )
    )
);
COMMENT ON FUNCTION attrudf.is_dumped IS 'Whether a dump has this column, or table if the number is 0.';

SELECT pg_extension_config_dump('attrudf.profiles',
    'WHERE attrudf.is_dumped(relation, NULL, 0::smallint)');
SELECT pg_extension_config_dump('attrudf.signatures',
    'WHERE attrudf.is_dumped(relation, column_name, column_number)');
SELECT pg_extension_config_dump('attrudf.notes',
    'WHERE outlives_places OR NOT EXISTS (SELECT FROM unnest(addresses) AS a'
    ' WHERE NOT attrudf.is_dumped(a.relation, a.column_name, a.column_number))');
