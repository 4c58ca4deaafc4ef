-- Where a reader says that a finding lies on an image: a JSON list of polygons, in fractions of the stored pixel grid.
-- An empty list says that the finding is not there.
CREATE TABLE lesion_outlines (
    image    INTEGER NOT NULL REFERENCES images ON DELETE CASCADE,
    finding  TEXT NOT NULL,
    polygons TEXT NOT NULL,
    author   TEXT NOT NULL,
    at       TEXT NOT NULL,
    PRIMARY KEY (image, finding)
) STRICT;

-- An outline teaches, even before a report is signed.
DROP VIEW teaching_studies;
CREATE VIEW teaching_studies AS
SELECT * FROM studies WHERE patient IN (
    SELECT patient FROM studies
    WHERE id IN final_studies
       OR id IN (SELECT current FROM confirmed_verdicts)
       OR id IN (SELECT study FROM images WHERE id IN (SELECT image FROM lesion_outlines)));
