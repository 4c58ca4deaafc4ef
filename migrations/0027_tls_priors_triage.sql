ALTER TABLE pacs_servers ADD COLUMN tls INTEGER NOT NULL DEFAULT 0;
ALTER TABLE pacs_servers ADD COLUMN own_certificate TEXT;
ALTER TABLE pacs_servers ADD COLUMN own_key TEXT;
ALTER TABLE pacs_servers ADD COLUMN fetch_priors INTEGER NOT NULL DEFAULT 0;

-- A study whose priors a server is asked for by itself. The row stays when it is done, so that the study's further
-- images do not ask again. `problem` is why the last attempt failed, or once it is done, what was left out.
CREATE TABLE prior_requests (
    study    INTEGER NOT NULL REFERENCES studies ON DELETE CASCADE,
    server   TEXT NOT NULL COLLATE NOCASE REFERENCES pacs_servers ON DELETE CASCADE,
    attempts INTEGER NOT NULL DEFAULT 0,
    tried_at TEXT,
    problem  TEXT,
    done     INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (study, server)
) STRICT;
CREATE INDEX prior_requests_open ON prior_requests (study) WHERE NOT done OR problem IS NOT NULL;

-- The UIDs that were fetched only as priors of `study`. Each is noted before it is asked for, so that it cannot pass
-- for a new study however late it comes.
CREATE TABLE fetched_priors (
    study INTEGER NOT NULL REFERENCES studies ON DELETE CASCADE,
    uid   TEXT NOT NULL,
    PRIMARY KEY (study, uid)
) STRICT;
CREATE INDEX fetched_priors_by_uid ON fetched_priors (uid);

-- What `model` suspects of a study, for the worklist's order. It is computed again when the study's images change.
CREATE TABLE suspicions (
    study INTEGER PRIMARY KEY REFERENCES studies ON DELETE CASCADE,
    model TEXT NOT NULL,
    value TEXT NOT NULL
) STRICT;
CREATE TRIGGER suspicion_of_new_image AFTER INSERT ON images BEGIN DELETE FROM suspicions WHERE study = NEW.study; END;
CREATE TRIGGER suspicion_of_deleted_image AFTER DELETE ON images BEGIN DELETE FROM suspicions WHERE study = OLD.study; END;
CREATE TRIGGER suspicion_of_changed_image AFTER UPDATE ON images
BEGIN DELETE FROM suspicions WHERE study IN (OLD.study, NEW.study); END;

-- The studies at the head of the worklist, whose headers have yet to be read for ward and referrer.
CREATE TABLE referrals_due (study INTEGER PRIMARY KEY REFERENCES studies ON DELETE CASCADE) STRICT;
INSERT INTO referrals_due
SELECT id FROM studies WHERE worklist_rank < 3 ORDER BY worklist_rank, date DESC, time DESC, id DESC LIMIT 1000;
