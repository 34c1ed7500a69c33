-- +goose Up
CREATE TABLE usage (
    day     TEXT NOT NULL, -- in UTC
    channel TEXT NOT NULL,
    person  TEXT NOT NULL,
    input   BIGINT NOT NULL,
    output  BIGINT NOT NULL,
    cost    DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (day, channel, person)
);
