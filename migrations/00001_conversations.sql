-- A body is the row's record as JSON; the other columns are what queries filter on.
-- Ids are TEXT and times BIGINT, the types on which the two databases agree.

-- +goose Up
CREATE TABLE nodes (
    id          TEXT PRIMARY KEY,
    alive_until BIGINT NOT NULL
);

CREATE TABLE cursors (
    home     TEXT PRIMARY KEY,
    position TEXT NOT NULL
);

CREATE TABLE conversations (
    id       TEXT PRIMARY KEY,
    channel  TEXT NOT NULL,
    thread   TEXT, -- NULL until the root is posted
    home     TEXT NOT NULL,
    heard_at BIGINT NOT NULL,
    received BIGINT NOT NULL,
    holder   TEXT, -- set exactly while there is work to do; '' if no node has taken it yet
    epoch    BIGINT NOT NULL,
    body     TEXT NOT NULL,
    UNIQUE (channel, thread)
);
CREATE INDEX conversations_held ON conversations (holder) WHERE holder IS NOT NULL;

CREATE TABLE inbox (
    conversation TEXT NOT NULL,
    seq          BIGINT NOT NULL,
    channel      TEXT NOT NULL,
    key          TEXT NOT NULL,
    body         TEXT NOT NULL,
    PRIMARY KEY (conversation, seq),
    UNIQUE (channel, key)
);

CREATE TABLE messages (
    conversation TEXT NOT NULL,
    seq          BIGINT NOT NULL,
    scope        TEXT NOT NULL,
    body         TEXT NOT NULL,
    PRIMARY KEY (conversation, seq)
);

CREATE TABLE tasks (
    id           TEXT PRIMARY KEY,
    conversation TEXT NOT NULL,
    state        TEXT NOT NULL,
    body         TEXT NOT NULL
);
CREATE INDEX tasks_by_conversation ON tasks (conversation, state);

CREATE TABLE calls (
    id           TEXT PRIMARY KEY,
    conversation TEXT NOT NULL,
    root         TEXT NOT NULL,
    task         TEXT NOT NULL,
    seq          BIGINT NOT NULL,
    state        TEXT NOT NULL,
    body         TEXT NOT NULL,
    UNIQUE (task, seq)
);
CREATE INDEX calls_by_root ON calls (conversation, root);

CREATE TABLE outputs (
    digest  TEXT PRIMARY KEY,
    excerpt BYTEA NOT NULL,
    fields  BYTEA NOT NULL
);

CREATE TABLE checkpoints (
    id           TEXT PRIMARY KEY,
    conversation TEXT NOT NULL,
    channel      TEXT NOT NULL,
    code         TEXT NOT NULL,
    kind         TEXT NOT NULL,
    state        TEXT NOT NULL,
    body         TEXT NOT NULL,
    UNIQUE (channel, code)
);
CREATE INDEX checkpoints_by_conversation ON checkpoints (conversation, state);

CREATE TABLE plans (
    channel TEXT NOT NULL,
    digest  TEXT NOT NULL,
    name    TEXT NOT NULL,
    version BIGINT NOT NULL,
    author  TEXT NOT NULL,
    normal  BYTEA NOT NULL,
    PRIMARY KEY (channel, digest),
    UNIQUE (channel, name, version)
);

CREATE TABLE cards (
    conversation TEXT NOT NULL,
    id           TEXT NOT NULL,
    created      BIGINT NOT NULL,
    revision     BIGINT NOT NULL,
    delivered    BIGINT NOT NULL,
    urgent       BOOLEAN NOT NULL,
    messages     TEXT NOT NULL,
    body         TEXT NOT NULL,
    PRIMARY KEY (conversation, id)
);

CREATE TABLE audit (
    id   TEXT PRIMARY KEY,
    body TEXT NOT NULL
);
