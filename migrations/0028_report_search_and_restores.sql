-- Searching the reports

-- A study's day, second and id as one number, so that the index is in the order of time and a search stops when its
-- page is full. The lowest 26 bits are the id.
ALTER TABLE studies ADD COLUMN report_key INTEGER GENERATED ALWAYS AS (~search_key & ((1 << 61) - 1)) VIRTUAL;

-- The latest signed version. The two control characters mark a match in a snippet, so no text may hold them.
CREATE VIEW searched_reports AS
SELECT study, report_key,
       replace(replace(impression, char(2), ' '), char(3), ' ') AS impression,
       replace(replace(addenda, char(2), ' '), char(3), ' ') AS addenda,
       replace(replace(findings, char(2), ' '), char(3), ' ') AS findings,
       replace(replace(preamble, char(2), ' '), char(3), ' ') AS preamble
FROM (SELECT studies.id AS study, report_key,
             content ->> '$.text.impression' AS impression,
             (SELECT group_concat(text, char(10)) FROM addenda WHERE study = studies.id) AS addenda,
             content ->> '$.text.findings' AS findings,
             printf('%s %s %s', content ->> '$.text.indication', content ->> '$.text.technique',
                    content ->> '$.text.comparison') AS preamble
      FROM studies CROSS JOIN signed_reports
      ON signed_reports.id = (SELECT max(id) FROM signed_reports WHERE study = studies.id)
      WHERE json_valid(content));

CREATE VIRTUAL TABLE report_search USING fts5(
    impression, addenda, findings, preamble, columnsize = 0, tokenize = 'porter unicode61 remove_diacritics 2');
INSERT INTO report_search (rowid, impression, addenda, findings, preamble)
SELECT report_key, impression, addenda, findings, preamble FROM searched_reports ORDER BY report_key;
-- A deleted patient's words must leave the index at once.
INSERT INTO report_search (report_search, rank) VALUES ('secure-delete', 1);

CREATE TRIGGER index_signed_report AFTER INSERT ON signed_reports
BEGIN
    DELETE FROM report_search WHERE rowid = (SELECT report_key FROM studies WHERE id = NEW.study);
    INSERT INTO report_search (rowid, impression, addenda, findings, preamble)
    SELECT report_key, impression, addenda, findings, preamble FROM searched_reports WHERE study = NEW.study;
END;
CREATE TRIGGER index_addendum AFTER INSERT ON addenda
BEGIN
    DELETE FROM report_search WHERE rowid = (SELECT report_key FROM studies WHERE id = NEW.study);
    INSERT INTO report_search (rowid, impression, addenda, findings, preamble)
    SELECT report_key, impression, addenda, findings, preamble FROM searched_reports WHERE study = NEW.study;
END;
CREATE TRIGGER index_redated_report AFTER UPDATE OF date, time ON studies WHEN OLD.report_key != NEW.report_key
BEGIN
    DELETE FROM report_search WHERE rowid = OLD.report_key;
    INSERT INTO report_search (rowid, impression, addenda, findings, preamble)
    SELECT report_key, impression, addenda, findings, preamble FROM searched_reports WHERE study = NEW.id;
END;
CREATE TRIGGER index_deleted_report AFTER DELETE ON studies
BEGIN DELETE FROM report_search WHERE rowid = OLD.report_key; END;

-- Withdrawn priors

-- A report that was signed before this time could not know. Earlier releases did not keep it.
ALTER TABLE withdrawals ADD COLUMN at TEXT;
UPDATE withdrawals SET at = strftime('%Y-%m-%dT%H:%M:%f+00:00');

-- Restored archives

-- When this archive took over from another, which may have sent reports that it knows nothing of.
CREATE TABLE restores (id INTEGER PRIMARY KEY, at TEXT NOT NULL) STRICT;

-- It goes only if the server, when asked, turns out to have a version.
ALTER TABLE outbox ADD COLUMN if_held INTEGER NOT NULL DEFAULT 0;
DROP VIEW report_holders;
CREATE VIEW report_holders AS
SELECT server, study, maps, measurements FROM outbox WHERE NOT if_held
UNION ALL
SELECT DISTINCT server, study, FALSE, FALSE FROM delivered
WHERE NOT EXISTS (SELECT 1 FROM outbox WHERE outbox.server = delivered.server AND outbox.study = delivered.study);

-- The other archive cannot have known a study that was taken later. A day is allowed for time zones.
CREATE VIEW reports_from_before_restore AS
SELECT id AS study FROM studies
WHERE EXISTS (SELECT 1 FROM restores WHERE coalesce(studies.date <= date(at, '+1 day'), TRUE))
  AND EXISTS (SELECT 1 FROM signed_reports WHERE study = studies.id);

-- Those of them that have changed since. Every server is asked about them, and so is one that is added later.
CREATE TABLE changed_since_restore (study INTEGER PRIMARY KEY REFERENCES studies ON DELETE CASCADE) STRICT;
CREATE TRIGGER ask_about_changed_report AFTER INSERT ON changed_since_restore WHEN EXISTS (SELECT 1 FROM restores)
BEGIN
    REPLACE INTO outbox (server, study, if_held) SELECT name, NEW.study, TRUE FROM pacs_servers
    WHERE name NOT IN (SELECT server FROM report_holders WHERE study = NEW.study);
END;
CREATE TRIGGER ask_new_server AFTER INSERT ON pacs_servers
BEGIN REPLACE INTO outbox (server, study, if_held) SELECT NEW.name, study, TRUE FROM changed_since_restore; END;

CREATE TRIGGER sign_after_restore AFTER INSERT ON signed_reports WHEN NOT NEW.imported
BEGIN REPLACE INTO changed_since_restore SELECT study FROM reports_from_before_restore WHERE study = NEW.study; END;
CREATE TRIGGER addend_after_restore AFTER INSERT ON addenda
BEGIN REPLACE INTO changed_since_restore SELECT study FROM reports_from_before_restore WHERE study = NEW.study; END;
CREATE TRIGGER refile_after_restore AFTER UPDATE OF date, time, patient ON studies
WHEN (OLD.date, OLD.time, OLD.patient) IS NOT (NEW.date, NEW.time, NEW.patient)
BEGIN REPLACE INTO changed_since_restore SELECT study FROM reports_from_before_restore WHERE study = NEW.id; END;
CREATE TRIGGER replace_image_after_restore AFTER UPDATE OF file, drawback ON images
WHEN OLD.file != NEW.file OR (NEW.drawback IS 'withdrawn' AND OLD.drawback IS NOT 'withdrawn')
BEGIN REPLACE INTO changed_since_restore SELECT study FROM reports_from_before_restore WHERE study = NEW.study; END;
