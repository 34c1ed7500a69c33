-- +goose Up
-- The end of the last day on which a call gave or needed the output, in Unix milliseconds. NULL keeps it for good.
ALTER TABLE outputs ADD COLUMN used BIGINT;
CREATE INDEX outputs_by_use ON outputs (used);
