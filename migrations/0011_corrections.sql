-- What a study was sent again with, until a reader takes or dismisses it. `file` is the hash of what said so.
CREATE TABLE corrections (
    study      INTEGER NOT NULL REFERENCES studies ON DELETE CASCADE,
    what       TEXT NOT NULL CHECK (what IN ('date', 'time', 'order', 'report')),
    resent     TEXT NOT NULL,
    utc_offset INTEGER,
    source     TEXT NOT NULL,
    file       TEXT NOT NULL,
    PRIMARY KEY (study, what)
) STRICT;
CREATE INDEX corrections_by_file ON corrections (file);
CREATE TRIGGER count_new_correction AFTER INSERT ON corrections BEGIN UPDATE changes SET count = count + 1; END;
CREATE TRIGGER count_settled_correction AFTER DELETE ON corrections BEGIN UPDATE changes SET count = count + 1; END;
