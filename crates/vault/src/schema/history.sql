-- Adds authors, worth and sightings to the tables of format 1, and fills them in for the rows that are there.
ALTER TABLE checkpoints ADD COLUMN intent TEXT;
ALTER TABLE entries ADD COLUMN author INTEGER NOT NULL DEFAULT 0;
ALTER TABLE entries ADD COLUMN worth INTEGER NOT NULL DEFAULT 1;
ALTER TABLE entries ADD COLUMN own_file INTEGER NOT NULL DEFAULT 0;
ALTER TABLE entries ADD COLUMN fresh INTEGER NOT NULL DEFAULT 0;
CREATE TABLE sightings (
    path BLOB NOT NULL, checkpoint INTEGER NOT NULL REFERENCES checkpoints ON DELETE CASCADE,
    earlier INTEGER NOT NULL, author INTEGER NOT NULL, PRIMARY KEY (path, checkpoint)
) WITHOUT ROWID;
CREATE INDEX sightings_by_checkpoint ON sightings (checkpoint);
CREATE INDEX by_workspace ON checkpoints (workspace, origin);
CREATE INDEX by_turn ON checkpoints (family, turn);
CREATE INDEX under_way ON checkpoints (id) WHERE intent IS NOT NULL;

-- What a person took back belongs to no turn.
UPDATE checkpoints SET turn = NULL, call = json_set(call, '$.turn', NULL) WHERE call ->> 'tool' = '/undo';
-- The flags are 1 lost, 4 git, 8 regenerable and 16 moved. Change 2 is "appeared".
UPDATE entries SET
    author = CASE
        WHEN origin ->> 'of' IS NOT NULL THEN turn IS NULL
        WHEN receipt ->> 'overlappedOtherSession' THEN 2
        ELSE 0 END,
    worth = CASE
        WHEN change = 2 THEN 0
        WHEN flags & 1 OR origin ->> 'of' IS NOT NULL OR (flags & 4 AND receipt ->> 'lostHistory') THEN 2
        WHEN flags & 8 THEN 0
        ELSE 1 END,
    own_file = change = 2 AND NOT flags & 16 AND receipt ->> 'overlappedOtherSession' IS NOT 1
FROM checkpoints WHERE checkpoints.id = entries.checkpoint;
