-- Patients whose studies an earlier release may have joined by a placeholder ID. Each is looked at once.
CREATE TABLE unchecked_patients (patient INTEGER PRIMARY KEY REFERENCES patients ON DELETE CASCADE) STRICT;
INSERT INTO unchecked_patients SELECT imported_as FROM studies GROUP BY imported_as HAVING count(*) > 1;

-- For anonymisers that give everyone one Study Instance UID.
CREATE INDEX patients_by_name_under_any_issuer ON patients (identifier, name_key);

-- Of a data set's DICOM file: the study and patient that its header names, so that a report finds them without the file.
ALTER TABLE images ADD COLUMN filed_under TEXT;
UPDATE images SET outdated = outdated + 1 WHERE instance_uid IS NULL AND modality IS NOT NULL;

-- A report had been begun when a rejection note withdrew the image.
ALTER TABLE images ADD COLUMN withdrawn_late INTEGER NOT NULL DEFAULT 0;
CREATE TRIGGER withdraw_reported_image AFTER INSERT ON withdrawals
BEGIN
    UPDATE images SET withdrawn_late = TRUE
    WHERE instance_uid = NEW.instance_uid AND (SELECT status FROM studies WHERE id = images.study) != 'unread';
    REPLACE INTO outbox (server, study, maps, measurements)
    SELECT * FROM report_holders WHERE study = (SELECT study FROM images WHERE instance_uid = NEW.instance_uid);
END;

-- A report takes its accession number and its picture from the image's file.
CREATE TRIGGER resend_superseded AFTER UPDATE OF file ON images
BEGIN REPLACE INTO outbox (server, study, maps, measurements) SELECT * FROM report_holders WHERE study = NEW.study; END;

-- A reader has asked to send it again, so the server may have lost it.
ALTER TABLE delivered ADD COLUMN doubted INTEGER NOT NULL DEFAULT 0;

-- By its writer's clock. An older version that comes late corrects nothing.
ALTER TABLE received_reports ADD COLUMN written TEXT;

ALTER TABLE resent_images ADD COLUMN utc_offset INTEGER;
-- What a data set's table now calls the view. The file is then the image's own.
ALTER TABLE resent_images ADD COLUMN view TEXT;

-- With a key, the ledger can hold it. Otherwise a rebuild would let a deleted patient's files come back.
ALTER TABLE watched_files RENAME TO old_watched_files;
CREATE TABLE watched_files (id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE) STRICT;
INSERT INTO watched_files (digest) SELECT digest FROM old_watched_files;
DROP TABLE old_watched_files;
