-- Who began the report, so that it stays on top of their worklist. One that was begun before is everybody's.
ALTER TABLE reports ADD COLUMN writer TEXT;

-- A drawing that was there when its report became final is part of it. Later ones serve only to compare.
ALTER TABLE annotations ADD COLUMN signed INTEGER NOT NULL DEFAULT 0;
UPDATE annotations SET signed = 1 WHERE image IN (SELECT id FROM images WHERE study IN (SELECT study FROM final_studies));
CREATE TRIGGER sign_annotations AFTER INSERT ON signed_reports WHEN NEW.stage = 'final' AND NOT NEW.imported
BEGIN UPDATE annotations SET signed = 1 WHERE image IN (SELECT id FROM images WHERE study = NEW.study); END;

CREATE TABLE habits (reader TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
