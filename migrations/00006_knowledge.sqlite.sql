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
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    source  TEXT NOT NULL,
    name    TEXT NOT NULL,
    heading TEXT NOT NULL,
    text    TEXT NOT NULL
);
CREATE INDEX knowledge_passages_document ON knowledge_passages (source, name);

CREATE TABLE knowledge_vectors (
    passage INTEGER PRIMARY KEY,
    vector  BLOB NOT NULL
);

CREATE VIRTUAL TABLE knowledge_words USING fts5 (
    heading, text, content = knowledge_passages, content_rowid = id, tokenize = 'porter unicode61 remove_diacritics 2'
);

-- +goose StatementBegin
CREATE TRIGGER knowledge_added AFTER INSERT ON knowledge_passages BEGIN
    INSERT INTO knowledge_words (rowid, heading, text) VALUES (new.id, new.heading, new.text);
END;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE TRIGGER knowledge_removed AFTER DELETE ON knowledge_passages BEGIN
    INSERT INTO knowledge_words (knowledge_words, rowid, heading, text) VALUES ('delete', old.id, old.heading, old.text);
    DELETE FROM knowledge_vectors WHERE passage = old.id;
END;
-- +goose StatementEnd
