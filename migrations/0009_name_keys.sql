-- The words of the name in lower case, so that thousands of people under one Patient ID are not each compared with all
-- the others. It is null where there is no name, and for patients from before this column.
ALTER TABLE patients ADD COLUMN name_key TEXT;
CREATE INDEX patients_by_name ON patients (identifier, issuer, name_key, birth_date);
