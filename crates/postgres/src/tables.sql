CREATE TABLE header (
    format text PRIMARY KEY,
    ledger text NOT NULL,
    series text NOT NULL
);

CREATE TABLE segments (
    segment      bigint PRIMARY KEY,
    first_seq    bigint NOT NULL,
    record_count bigint NOT NULL,
    created_at   text NOT NULL,
    subject      text NOT NULL,
    body_sha256  text NOT NULL,
    signatures   text NOT NULL
);

-- A row holds up to a few thousand records, so that the server's work is by the byte and not by
-- the record. Their text is bytea, since a key may hold NUL.
CREATE TABLE batches (
    last_seq   bigint PRIMARY KEY,
    keys       bytea[] NOT NULL,
    families   bytea[] NOT NULL,
    ids        bytea[] NOT NULL,
    aliases_of bytea[] NOT NULL,
    superseded bytea[] NOT NULL
);

-- The default compression is slower than the disk.
ALTER TABLE batches
    ALTER keys SET STORAGE EXTERNAL,
    ALTER families SET STORAGE EXTERNAL,
    ALTER ids SET STORAGE EXTERNAL,
    ALTER aliases_of SET STORAGE EXTERNAL,
    ALTER superseded SET STORAGE EXTERNAL;

-- For people with SQL; Frostline does not read it.
CREATE VIEW records AS
SELECT last_seq - cardinality(keys) + n AS seq, key, family, id, alias_of, supersedes
FROM batches, unnest(keys, families, ids, aliases_of, superseded)
    WITH ORDINALITY AS record (key, family, id, alias_of, supersedes, n);
