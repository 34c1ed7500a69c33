-- +goose Up
CREATE TABLE grants (
    person  TEXT NOT NULL,
    key     TEXT NOT NULL,
    expires BIGINT NOT NULL,
    body    TEXT NOT NULL,
    PRIMARY KEY (person, key)
);

-- A card that is shown outside its channel can be answered there.
CREATE TABLE mirrors (
    channel      TEXT NOT NULL,
    code         TEXT NOT NULL,
    conversation TEXT NOT NULL,
    PRIMARY KEY (channel, code)
);

CREATE INDEX checkpoints_waiting ON checkpoints (kind) WHERE state = 'waiting';

CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);
