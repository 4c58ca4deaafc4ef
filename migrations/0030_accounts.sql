-- The operating system's accounts. The name from the settings waits under '' for the account that next opens the archive.
CREATE TABLE accounts (
    account TEXT PRIMARY KEY,
    name    TEXT NOT NULL,
    role    TEXT CHECK (role IN ('trainee', 'attending'))
) STRICT;
INSERT INTO accounts (account, name)
SELECT '', value ->> 'reader' FROM settings WHERE json_valid(value) AND trim(value ->> 'reader') != '';
UPDATE settings SET value = json_remove(value, '$.reader') WHERE json_valid(value);

-- Null where it was signed elsewhere, or before this column.
ALTER TABLE signed_reports ADD COLUMN account TEXT;
ALTER TABLE addenda ADD COLUMN account TEXT;
ALTER TABLE audit ADD COLUMN account TEXT;
CREATE INDEX audit_by_patient ON audit (patient_identifier COLLATE NOCASE);
