-- Stored files that no image hangs from: reports, rejection notes, presentation states and other versions of an image.
-- A note or a state can arrive before its study, so those have only the UID and the ID that they name.
CREATE TABLE documents (
    id                 INTEGER PRIMARY KEY AUTOINCREMENT,
    file               TEXT NOT NULL UNIQUE,
    study              INTEGER REFERENCES studies ON DELETE CASCADE,
    study_uid          TEXT,
    patient_identifier TEXT,
    -- An image hung from it until another version took its place.
    superseded         INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX documents_by_study ON documents (study);
CREATE TRIGGER discard_document AFTER DELETE ON documents
WHEN NOT EXISTS (SELECT 1 FROM discarded_files WHERE file = OLD.file)
BEGIN INSERT INTO discarded_files VALUES (OLD.file); END;

CREATE VIEW stored_files AS SELECT file, study FROM images UNION ALL SELECT file, study FROM documents;

-- These rank the images of a study: how far one is from the original exposure, and whether it is no chest radiograph.
ALTER TABLE images ADD COLUMN derivation INTEGER NOT NULL DEFAULT 0;
ALTER TABLE images ADD COLUMN other_kind INTEGER NOT NULL DEFAULT 0;

-- Counts the reasons to read an image's header again since it was last read.
ALTER TABLE images ADD COLUMN outdated INTEGER NOT NULL DEFAULT 0;
UPDATE images SET outdated = 1 WHERE instance_uid IS NOT NULL;

-- How a presentation state turns an image, which may be yet to come. The latest one counts.
CREATE TABLE presentations (
    document     INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
    instance_uid TEXT NOT NULL,
    turn         INTEGER NOT NULL,
    created      TEXT,
    PRIMARY KEY (document, instance_uid)
) STRICT;
CREATE INDEX presentations_by_image ON presentations (instance_uid);
CREATE TRIGGER present_known_image AFTER INSERT ON presentations
BEGIN
    UPDATE images SET outdated = outdated + 1 WHERE instance_uid = NEW.instance_uid;
    UPDATE changes SET count = count + 1;
END;
CREATE TRIGGER present_new_image AFTER INSERT ON images
WHEN EXISTS (SELECT 1 FROM presentations WHERE instance_uid = NEW.instance_uid)
BEGIN UPDATE images SET outdated = outdated + 1 WHERE id = NEW.id; END;

-- An image that came again with another header, until a reader takes or dismisses it.
CREATE TABLE resent_images (
    image       INTEGER PRIMARY KEY REFERENCES images ON DELETE CASCADE,
    study       INTEGER NOT NULL REFERENCES studies ON DELETE CASCADE,
    file        TEXT NOT NULL,
    stored      TEXT NOT NULL,
    resent      TEXT NOT NULL,
    accession   TEXT,
    description TEXT,
    indication  TEXT,
    urgent      INTEGER NOT NULL
) STRICT;
CREATE INDEX resent_images_by_study ON resent_images (study);
CREATE INDEX resent_images_by_file ON resent_images (file);
CREATE TRIGGER count_resent_image AFTER INSERT ON resent_images BEGIN UPDATE changes SET count = count + 1; END;
CREATE TRIGGER count_settled_image AFTER DELETE ON resent_images BEGIN UPDATE changes SET count = count + 1; END;

-- Who was told of a critical result, until the addendum is signed with it.
ALTER TABLE unsigned_addenda ADD COLUMN critical TEXT;
