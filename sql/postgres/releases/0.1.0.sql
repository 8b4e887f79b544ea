-- The stored catalog. Each release has one file here, even an empty one. A database runs each file
-- once, in order, so a file never changes after its release.
--
-- Tables, columns and roles are kept by number, which follows a rename; dump.sql turns numbers
-- into names and back. Rows are only added and removed, and readers take the newest, so writers
-- never wait for each other.

CREATE SCHEMA attrudf;
COMMENT ON SCHEMA attrudf IS 'The catalog and the internals of attrudf.';

CREATE TABLE attrudf.profiles (
    id uuid PRIMARY KEY,
    relation oid NOT NULL,
    author oid,
    is_filtered boolean NOT NULL,
    marker text NOT NULL CHECK (length(marker) <= 100),
    fingerprint text CHECK (length(fingerprint) <= 100),
    row_count bigint NOT NULL CHECK (row_count BETWEEN 0 AND 1e15),
    is_exact boolean NOT NULL,
    profiled_at timestamptz NOT NULL CHECK (profiled_at BETWEEN '1970-01-02' AND '9999-01-01'),
    saved_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    is_removed boolean NOT NULL DEFAULT false
);
CREATE INDEX profiles_relation ON attrudf.profiles (relation);
COMMENT ON TABLE attrudf.profiles IS
    'One row each time that a table was profiled. A row without an author is its owner''s, and shared.';

CREATE TABLE attrudf.signatures (
    profile_id uuid REFERENCES attrudf.profiles ON DELETE CASCADE,
    column_number smallint,
    data_type text NOT NULL CHECK (length(data_type) <= 1000),
    null_fraction double precision CHECK (null_fraction BETWEEN 0 AND 1),
    distinct_count bigint,
    skip_reason text CHECK (length(skip_reason) <= 4000),
    signature bytea CHECK (octet_length(signature) < 65536),
    PRIMARY KEY (profile_id, column_number)
);
COMMENT ON TABLE attrudf.signatures IS 'The signature of each column of a profile.';

CREATE TABLE attrudf.notes (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    kind text NOT NULL,
    name text NOT NULL,
    places text NOT NULL,
    relations oid[] NOT NULL,
    column_numbers smallint[] NOT NULL,
    outlives_places boolean NOT NULL,
    author oid,
    is_filtered boolean NOT NULL DEFAULT false,
    body text NOT NULL,
    saved_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    is_removed boolean NOT NULL DEFAULT false,
    CONSTRAINT lists_are_paired CHECK (
        cardinality(relations) = cardinality(column_numbers)
        AND coalesce(array_ndims(relations) * array_ndims(column_numbers), 1) = 1
    ),
    -- Other roles load what is shared.
    CONSTRAINT shared_is_small CHECK (
        author IS NOT NULL OR length(name || places || body) + cardinality(relations) <= 10000
    )
);
CREATE INDEX notes_kind ON attrudf.notes (kind);
COMMENT ON TABLE attrudf.notes IS 'Decisions, verdicts on keys, subjects and imported tables.';

-- With no policy, this keeps out even pg_read_all_data, which row security also binds elsewhere.
ALTER TABLE attrudf.profiles ENABLE ROW LEVEL SECURITY;
ALTER TABLE attrudf.signatures ENABLE ROW LEVEL SECURITY;
ALTER TABLE attrudf.notes ENABLE ROW LEVEL SECURITY;

CREATE TABLE attrudf.dump (
    format integer NOT NULL,
    content jsonb NOT NULL,
    CONSTRAINT restore_needs_triggers CHECK (false)
);
COMMENT ON TABLE attrudf.dump IS 'Always empty: the catalog passes through it in a dump and a restore.';
