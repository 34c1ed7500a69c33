-- +goose Up
CREATE TABLE runs (
    task    TEXT PRIMARY KEY,
    channel TEXT NOT NULL,
    name    TEXT NOT NULL,
    code    TEXT NOT NULL,
    actor   TEXT NOT NULL,
    whole   BOOLEAN NOT NULL -- it succeeded, and was neither a dry run nor a rollback
);
CREATE INDEX runs_by_channel ON runs (channel, task);
CREATE INDEX runs_by_name ON runs (channel, name, task);
CREATE INDEX runs_by_actor ON runs (actor, task);
CREATE UNIQUE INDEX runs_by_code ON runs (channel, code);

CREATE TABLE locks (
    name TEXT PRIMARY KEY,
    task TEXT NOT NULL
);

CREATE TABLE saved (
    channel TEXT NOT NULL,
    name    TEXT NOT NULL,
    digest  TEXT NOT NULL,
    PRIMARY KEY (channel, name)
);
