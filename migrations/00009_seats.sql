-- +goose Up
-- What only one process at a time may do.
CREATE TABLE seats (
    name   TEXT PRIMARY KEY,
    holder TEXT NOT NULL,
    ends   BIGINT NOT NULL -- Unix milliseconds
);
