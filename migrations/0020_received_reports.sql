-- The report files that a study has met. One that is `filed` is an old version when it comes again, and no correction.
-- Until then, `addenda` holds those that it brings if its correction is taken.
CREATE TABLE received_reports (
    study   INTEGER NOT NULL REFERENCES studies ON DELETE CASCADE,
    file    TEXT NOT NULL,
    filed   INTEGER NOT NULL,
    addenda TEXT NOT NULL,
    PRIMARY KEY (study, file)
) STRICT;

-- The servers that have a version of a study's report, or wait for one.
CREATE VIEW report_holders AS
SELECT server, study, maps, measurements FROM outbox
UNION ALL
SELECT DISTINCT server, study, FALSE, FALSE FROM delivered
WHERE NOT EXISTS (SELECT 1 FROM outbox WHERE outbox.server = delivered.server AND outbox.study = delivered.study);

-- Whatever changes what a sent report says goes to them too, whichever way the change came.
CREATE TRIGGER resend_addended AFTER INSERT ON addenda
BEGIN REPLACE INTO outbox (server, study, maps, measurements) SELECT * FROM report_holders WHERE study = NEW.study; END;
CREATE TRIGGER resend_refiled AFTER UPDATE OF date, time, patient ON studies
WHEN (OLD.date, OLD.time, OLD.patient) IS NOT (NEW.date, NEW.time, NEW.patient)
BEGIN REPLACE INTO outbox (server, study, maps, measurements) SELECT * FROM report_holders WHERE study = NEW.id; END;

-- Earlier releases left a report marked as sent when its source corrected it.
UPDATE outbox SET sent = FALSE, attempts = 0, tried_at = NULL
WHERE sent AND EXISTS (SELECT 1 FROM addenda WHERE addenda.study = outbox.study AND at > tried_at);
