-- The stored catalog, made at the first write. These are plain tables, so the file still opens
-- without attrudf. There are no keys: one process writes a file, and it takes turns.
--
-- A later format is the next file here, which changes these tables. A released file never changes.
CREATE SCHEMA IF NOT EXISTS {home};

CREATE TABLE {home}.format AS SELECT 1 AS version;

CREATE TABLE {home}.profiles (
    id VARCHAR NOT NULL,
    table_id VARCHAR NOT NULL,
    marker VARCHAR NOT NULL,
    fingerprint VARCHAR,
    row_count BIGINT NOT NULL,
    is_exact BOOLEAN NOT NULL,
    profiled_at DOUBLE NOT NULL
);

CREATE TABLE {home}.signatures (
    profile_id VARCHAR NOT NULL,
    column_id VARCHAR NOT NULL,
    data_type VARCHAR NOT NULL,
    null_fraction DOUBLE,
    distinct_count BIGINT,
    skip_reason VARCHAR,
    signature BLOB
);

CREATE TABLE {home}.notes (
    kind VARCHAR NOT NULL,
    name VARCHAR NOT NULL,
    places VARCHAR NOT NULL,
    body VARCHAR NOT NULL,
    outlives_places BOOLEAN NOT NULL
);
