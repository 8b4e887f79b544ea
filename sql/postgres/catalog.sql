-- The stored catalog. This file runs once, at CREATE EXTENSION; releases change it by migrations.
--
-- Roles and columns are kept by number, which follows a rename, and by name, which survives a
-- dump: triggers derive the number from the name on the way in. Rows are only added and removed,
-- and readers take the newest, so writers never wait for each other.

CREATE SCHEMA attrudf;
GRANT USAGE ON SCHEMA attrudf TO PUBLIC;
COMMENT ON SCHEMA attrudf IS 'The catalog and the internals of attrudf.';

CREATE TABLE attrudf.profiles (
    id uuid PRIMARY KEY,
    relation regclass NOT NULL,
    author_name name,
    author oid,
    is_filtered boolean NOT NULL,
    marker text NOT NULL,
    fingerprint text,
    row_count bigint NOT NULL CHECK (row_count >= 0),
    is_exact boolean NOT NULL,
    profiled_at timestamptz NOT NULL CHECK (profiled_at BETWEEN '1970-01-02' AND '9999-01-01'),
    saved_at timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX profiles_relation ON attrudf.profiles (relation);
COMMENT ON TABLE attrudf.profiles IS
    'One row each time that a table was profiled. A row without an author is its owner''s, and shared.';

CREATE TABLE attrudf.signatures (
    profile_id uuid NOT NULL REFERENCES attrudf.profiles ON DELETE CASCADE,
    relation regclass NOT NULL,
    column_name name NOT NULL,
    column_number smallint,
    data_type text NOT NULL,
    null_fraction double precision CHECK (null_fraction BETWEEN 0 AND 1),
    distinct_count bigint,
    skip_reason text,
    signature bytea CHECK (octet_length(signature) < 65536)
);
CREATE INDEX signatures_profile ON attrudf.signatures (profile_id);
COMMENT ON TABLE attrudf.signatures IS 'The signature of each column of a profile.';

CREATE TYPE attrudf.column_address AS (relation regclass, column_name name, column_number smallint);
COMMENT ON TYPE attrudf.column_address IS 'A column that a note is about.';

CREATE TABLE attrudf.notes (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    kind text NOT NULL,
    name text NOT NULL,
    places text NOT NULL,
    addresses attrudf.column_address[] NOT NULL,
    outlives_places boolean NOT NULL,
    author_name name,
    author oid,
    body text NOT NULL,
    saved_at timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX notes_kind ON attrudf.notes (kind);
COMMENT ON TABLE attrudf.notes IS 'Decisions, verdicts on keys, subjects and imported tables.';

-- With no policy, this keeps out even pg_read_all_data, which row security also binds elsewhere.
ALTER TABLE attrudf.profiles ENABLE ROW LEVEL SECURITY;
ALTER TABLE attrudf.signatures ENABLE ROW LEVEL SECURITY;
ALTER TABLE attrudf.notes ENABLE ROW LEVEL SECURITY;
