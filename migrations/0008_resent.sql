-- What an action changed, where the entry would otherwise not say: a corrected date, before and after.
ALTER TABLE audit ADD COLUMN detail TEXT;

-- The issuer that each data set's folder was imported under, by a hash of its path. Two folders can have one name.
CREATE TABLE data_set_folders (folder TEXT PRIMARY KEY, issuer TEXT NOT NULL) STRICT, WITHOUT ROWID;
