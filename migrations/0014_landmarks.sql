-- Points that a reader clicked on two images to align them: a JSON list of [prior point, current point].
CREATE TABLE landmarks (
    prior   INTEGER NOT NULL REFERENCES images ON DELETE CASCADE,
    current INTEGER NOT NULL REFERENCES images ON DELETE CASCADE,
    points  TEXT NOT NULL,
    PRIMARY KEY (prior, current)
) STRICT;
CREATE INDEX landmarks_by_current ON landmarks (current);
