-- What format 2 adds for its content.

-- `store` is NULL for the default store, which moves with the index. `bytes` of the file are durable.
CREATE TABLE packs (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name INTEGER NOT NULL UNIQUE, store BLOB, bytes INTEGER NOT NULL, loan INTEGER
);
CREATE TABLE records (
    digest BLOB NOT NULL, pack INTEGER NOT NULL, offset INTEGER NOT NULL, length INTEGER NOT NULL,
    damaged INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (digest, pack)
) WITHOUT ROWID;
-- A record counts only while its pack reaches that far, so one changed row frees a pack, even on a full disk.
CREATE VIEW places AS
    SELECT digest, pack, offset, length, damaged, name, store, loan
    FROM records JOIN packs ON packs.id = pack AND offset < packs.bytes;

-- Content that a listing still names, and why it is no longer held.
CREATE TABLE gone (part BLOB PRIMARY KEY, reason INTEGER NOT NULL) WITHOUT ROWID;
-- Losses that went early, until the chat and the command line have each said so.
CREATE TABLE notices (audience TEXT NOT NULL, time INTEGER NOT NULL, dropped TEXT NOT NULL);

ALTER TABLE checkpoints ADD COLUMN recovered INTEGER;
ALTER TABLE stores ADD COLUMN spared INTEGER NOT NULL DEFAULT 0;
-- Nothing is erased in a store that a repair has yet to read, or that belongs to the vault which this is a copy of.
ALTER TABLE stores ADD COLUMN unindexed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE stores ADD COLUMN of_original INTEGER NOT NULL DEFAULT 0;
ALTER TABLE retention ADD COLUMN stopped INTEGER NOT NULL DEFAULT 0;
