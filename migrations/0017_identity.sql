-- What the archive calls the issuer that has a universal ID: its local name, or that ID until a file gives both.
CREATE TABLE issuers (universal_id TEXT PRIMARY KEY, name TEXT NOT NULL) STRICT;

-- A data set is known again by its studies. Its path says nothing of who is in it.
DROP TABLE data_set_folders;

-- By Patient's Age and Study Date. It tells apart people whose files have no birth date.
ALTER TABLE patients ADD COLUMN birth_year INTEGER;
ALTER TABLE patients ADD COLUMN merged_at TEXT;

-- An import could hand a merged study to a new patient who was not marked as merged, so that nothing offered to undo it.
UPDATE patients SET merged_into = (SELECT patient FROM studies WHERE imported_as = patients.id)
WHERE merged_into IS NULL AND id IN (SELECT imported_as FROM studies WHERE imported_as != patient)
  AND NOT EXISTS (SELECT 1 FROM studies WHERE patient = patients.id);

-- Reports that were written while a merge, since undone, put `other` among their patient's studies.
CREATE TABLE questioned_reports (
    study INTEGER PRIMARY KEY REFERENCES studies ON DELETE CASCADE,
    other INTEGER REFERENCES studies ON DELETE SET NULL
) STRICT;
CREATE INDEX questioned_reports_by_other ON questioned_reports (other);
CREATE TRIGGER answer_by_signature AFTER INSERT ON signed_reports WHEN NEW.stage = 'final'
BEGIN DELETE FROM questioned_reports WHERE study = NEW.study; END;
CREATE TRIGGER answer_by_addendum AFTER INSERT ON addenda
BEGIN DELETE FROM questioned_reports WHERE study = NEW.study; END;
