-- What a signature leaves to be done: a call to make, or a follow-up that falls due.
CREATE TABLE loops (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    study     INTEGER NOT NULL REFERENCES studies ON DELETE CASCADE,
    kind      TEXT NOT NULL CHECK (kind IN ('critical', 'discrepancy', 'follow_up')),
    words     TEXT NOT NULL,
    due       TEXT,
    opened_at TEXT NOT NULL,
    opened_by TEXT NOT NULL,
    closed_at TEXT,
    closed_by TEXT,
    outcome   TEXT
) STRICT;
CREATE INDEX loops_by_study ON loops (study);
CREATE INDEX open_loops ON loops (due, id) WHERE closed_at IS NULL;
CREATE TRIGGER count_new_loop AFTER INSERT ON loops BEGIN UPDATE changes SET count = count + 1; END;
CREATE TRIGGER count_changed_loop AFTER UPDATE ON loops BEGIN UPDATE changes SET count = count + 1; END;

-- Of a report that could not be filed because a reader here had begun another: who wrote it, and what it says.
ALTER TABLE received_reports ADD COLUMN rival TEXT;

CREATE INDEX preliminary_reports ON signed_reports (id) WHERE stage = 'preliminary';
