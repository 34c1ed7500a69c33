-- +goose Up
CREATE TABLE schedules (
    id      TEXT PRIMARY KEY,
    channel TEXT NOT NULL,
    code    TEXT NOT NULL,
    owner   TEXT NOT NULL,
    place   TEXT NOT NULL,
    source  TEXT NOT NULL, -- empty unless it is a trigger
    next    BIGINT,        -- Unix microseconds
    body    TEXT NOT NULL
);
CREATE UNIQUE INDEX schedules_by_code ON schedules (channel, code);
CREATE INDEX schedules_by_owner ON schedules (owner);
CREATE INDEX schedules_by_source ON schedules (source);
CREATE INDEX schedules_due ON schedules (place, next);

-- The thread of each alert group that has not resolved.
CREATE TABLE incidents (
    name         TEXT PRIMARY KEY,
    conversation TEXT NOT NULL
);

CREATE TABLE cooldowns (
    name TEXT PRIMARY KEY,
    ends BIGINT NOT NULL -- Unix microseconds
);
CREATE INDEX cooldowns_by_end ON cooldowns (ends);
