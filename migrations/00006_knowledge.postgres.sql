-- +goose Up
-- A source is a folder, or a channel's uploads. Its revision counts its changes.
CREATE TABLE knowledge_sources (
    source    TEXT PRIMARY KEY,
    revision  BIGINT NOT NULL,
    documents BIGINT NOT NULL,
    passages  BIGINT NOT NULL
);

CREATE TABLE knowledge_documents (
    source   TEXT NOT NULL,
    name     TEXT NOT NULL,
    digest   TEXT NOT NULL,
    passages BIGINT NOT NULL,
    PRIMARY KEY (source, name)
);

CREATE TABLE knowledge_passages (
    id      BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    source  TEXT NOT NULL,
    name    TEXT NOT NULL,
    heading TEXT NOT NULL,
    text    TEXT NOT NULL,
    words   TSVECTOR GENERATED ALWAYS AS (setweight(to_tsvector('english', heading), 'A') || setweight(to_tsvector('english', text), 'B')) STORED
) WITH (toast_tuple_target = 8160); -- ranking reads words, which must stay in the row
CREATE INDEX knowledge_passages_document ON knowledge_passages (source, name);
-- Every search reads the whole pending list.
CREATE INDEX knowledge_words ON knowledge_passages USING gin (words) WITH (gin_pending_list_limit = 256);
-- A sample, in which to count common words.
CREATE INDEX knowledge_words_sample ON knowledge_passages USING gin (words) WITH (gin_pending_list_limit = 64) WHERE id % 32 = 0;

CREATE TABLE knowledge_vectors (
    passage BIGINT PRIMARY KEY REFERENCES knowledge_passages ON DELETE CASCADE,
    vector  BYTEA NOT NULL
);
