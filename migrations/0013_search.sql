-- A study's place in the worklist as one number: 2 bits of rank, then 18 of day, 17 of second and 26 of id, each of the
-- three counted backwards. The index below is in this order, so a search stops when its page is full.
ALTER TABLE studies ADD COLUMN search_key INTEGER GENERATED ALWAYS AS (
    (worklist_rank << 61)
    + ((262143 - coalesce(min(max(CAST(julianday(date) - julianday('1850-01-01') AS INTEGER), 1), 262143), 0)) << 43)
    + ((131070 - coalesce(substr(time, 1, 2) * 3600 + substr(time, 4, 2) * 60 + substr(time, 7, 2), -1)) << 26)
    + (67108863 - id)
) VIRTUAL;
-- The spaces make every letter the start of a trigram. The status is in capitals, which no search text has.
ALTER TABLE studies ADD COLUMN search_entry TEXT GENERATED ALWAYS AS (
    search_text || '  ' || upper(substr(status, 1, 3))
) VIRTUAL;

CREATE VIRTUAL TABLE study_search USING fts5(entry, content = '', columnsize = 0, tokenize = 'trigram case_sensitive 1');
CREATE VIRTUAL TABLE study_trigrams USING fts5vocab(study_search, instance);
INSERT INTO study_search (rowid, entry) SELECT search_key, search_entry FROM studies ORDER BY search_key;
-- A deleted patient's name must leave the index at once.
INSERT INTO study_search (study_search, rank) VALUES ('secure-delete', 1);

CREATE TRIGGER index_new_study AFTER INSERT ON studies
BEGIN INSERT INTO study_search (rowid, entry) VALUES (NEW.search_key, NEW.search_entry); END;
CREATE TRIGGER index_changed_study AFTER UPDATE ON studies
WHEN OLD.search_key != NEW.search_key OR OLD.search_entry != NEW.search_entry
BEGIN
    INSERT INTO study_search (study_search, rowid, entry) VALUES ('delete', OLD.search_key, OLD.search_entry);
    INSERT INTO study_search (rowid, entry) VALUES (NEW.search_key, NEW.search_entry);
END;
CREATE TRIGGER index_deleted_study AFTER DELETE ON studies
BEGIN INSERT INTO study_search (study_search, rowid, entry) VALUES ('delete', OLD.search_key, OLD.search_entry); END;

-- The window asks for these after every change.
CREATE TABLE totals (studies INTEGER NOT NULL, unread INTEGER NOT NULL) STRICT;
INSERT INTO totals SELECT count(*), count(*) FILTER (WHERE status = 'unread') FROM studies;
CREATE TRIGGER total_new_study AFTER INSERT ON studies
BEGIN UPDATE totals SET studies = studies + 1, unread = unread + (NEW.status = 'unread'); END;
CREATE TRIGGER total_changed_study AFTER UPDATE OF status ON studies
BEGIN UPDATE totals SET unread = unread + (NEW.status = 'unread') - (OLD.status = 'unread'); END;
CREATE TRIGGER total_deleted_study AFTER DELETE ON studies
BEGIN UPDATE totals SET studies = studies - 1, unread = unread - (OLD.status = 'unread'); END;

-- For a file with a birth date and no name, and for the patients whose name key is still to be made.
CREATE INDEX patients_by_birth_date ON patients (identifier, issuer, birth_date);
CREATE INDEX patients_without_name_key ON patients (id) WHERE name IS NOT NULL AND name_key IS NULL;
