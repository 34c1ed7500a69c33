-- +goose Up
-- Entries wait here, for about a second, until they are given their positions.
ALTER TABLE audit RENAME TO audit_pending;

CREATE TABLE audit (
    position BIGINT PRIMARY KEY,
    id       TEXT NOT NULL,
    at       BIGINT NOT NULL,
    channel  TEXT NOT NULL,
    subject  TEXT NOT NULL, -- the tree of tasks or the signature that the entry belongs to
    marks    BIGINT NOT NULL, -- a Bloom filter of its people, tool and outcome
    hashes   BYTEA NOT NULL, -- of the entry, and then of each subtree that it completes
    body     TEXT NOT NULL
);
CREATE INDEX audit_by_channel ON audit (channel, position, at, marks);
CREATE INDEX audit_by_subject ON audit (subject, position);
