-- What a model said of one image or of two. `second_file` is empty for one; of a pair, the prior is the first.
CREATE TABLE results (
    kind        TEXT NOT NULL,
    first_file  TEXT NOT NULL,
    second_file TEXT NOT NULL,
    model_hash  TEXT NOT NULL,
    value       TEXT NOT NULL,
    PRIMARY KEY (first_file, second_file, kind, model_hash)
) STRICT;
CREATE INDEX results_by_second_file ON results (second_file);

-- `comparisons` also held the guard's verdicts, under the guard's name, and captions, as JSON strings.
INSERT INTO results SELECT 'guard_verdict', current_file, '', model_hash, verdicts
FROM comparisons WHERE model_hash GLOB 'guard *';
DELETE FROM comparisons WHERE model_hash GLOB 'guard *';
INSERT INTO results SELECT 'caption', prior_file, current_file, model_hash, verdicts
FROM comparisons WHERE verdicts GLOB '"*';
DELETE FROM comparisons WHERE verdicts GLOB '"*';
INSERT INTO results SELECT 'comparison', prior_file, current_file, model_hash, verdicts FROM comparisons;
INSERT INTO results SELECT 'comparison_maps', prior_file, current_file, model_hash, maps FROM comparisons;
DROP TABLE comparisons;

-- One map from role to model takes the place of a key for each role. Patching leaves out the nulls.
UPDATE settings SET value = json_patch(
    json_remove(value, '$.report_model', '$.change_model', '$.caption_model'),
    json_object('models', json_object('report', json_extract(value, '$.report_model'),
                                      'change', json_extract(value, '$.change_model'),
                                      'caption', json_extract(value, '$.caption_model'))))
WHERE json_valid(value);

-- The view that a model saw in the pixels. It can change which image of a study hangs first.
ALTER TABLE images ADD COLUMN seen_view TEXT CHECK (seen_view IN ('frontal', 'lateral', 'other'));
CREATE TRIGGER count_seen_view AFTER UPDATE OF seen_view ON images WHEN OLD.seen_view IS NOT NEW.seen_view
BEGIN UPDATE changes SET count = count + 1; END;
