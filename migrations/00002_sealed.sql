-- +goose Up
-- Values that are encrypted with the master key, which is kept outside the database.
CREATE TABLE sealed (
    name TEXT PRIMARY KEY,
    box  BYTEA NOT NULL
);
