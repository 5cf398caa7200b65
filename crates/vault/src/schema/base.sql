-- The tables that format 2 has in common with format 1.
CREATE TABLE checkpoints (
    id INTEGER PRIMARY KEY AUTOINCREMENT, workspace BLOB NOT NULL, began INTEGER NOT NULL, ended INTEGER,
    session TEXT, family TEXT, turn INTEGER, undoes INTEGER, loss INTEGER NOT NULL DEFAULT 0,
    entries INTEGER NOT NULL DEFAULT 0, files INTEGER NOT NULL, bytes INTEGER NOT NULL, before BLOB NOT NULL,
    after BLOB, origin TEXT NOT NULL, call TEXT NOT NULL, uncovered TEXT NOT NULL, receipt TEXT
);
CREATE INDEX by_session ON checkpoints (session);
CREATE INDEX by_family ON checkpoints (family);
CREATE INDEX by_end ON checkpoints (ended);
CREATE INDEX by_undone ON checkpoints (undoes);
CREATE INDEX by_origin ON checkpoints (origin);
CREATE TABLE entries (
    checkpoint INTEGER NOT NULL REFERENCES checkpoints ON DELETE CASCADE, id INTEGER NOT NULL, path BLOB NOT NULL,
    change INTEGER NOT NULL, bytes INTEGER NOT NULL, flags INTEGER NOT NULL, uncovered INTEGER,
    PRIMARY KEY (checkpoint, id)
) WITHOUT ROWID;
CREATE INDEX by_path ON entries (path);
CREATE TABLE caches (workspace BLOB PRIMARY KEY, store BLOB NOT NULL, snapshot BLOB NOT NULL, used INTEGER NOT NULL);
CREATE TABLE stores (dir BLOB PRIMARY KEY, bytes INTEGER NOT NULL DEFAULT 0);
CREATE TABLE retention (ran INTEGER NOT NULL);
INSERT INTO retention VALUES (unixepoch() * 1000);
