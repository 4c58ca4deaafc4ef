-- Minutes east of UTC of the clock that gave `date` and `time`, where the file says so.
ALTER TABLE studies ADD COLUMN utc_offset INTEGER;

-- Why an image, by its header, should not be the one that its study is read on.
ALTER TABLE images ADD COLUMN drawback TEXT CHECK (drawback IN ('capture', 'turned', 'unprocessed', 'withdrawn'));

-- The images that a rejection note has named. A note can arrive before them.
CREATE TABLE withdrawals (instance_uid TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
CREATE TRIGGER withdraw_known_image AFTER INSERT ON withdrawals
BEGIN
    UPDATE images SET drawback = 'withdrawn' WHERE instance_uid = NEW.instance_uid;
    UPDATE changes SET count = count + 1;
END;
CREATE TRIGGER withdraw_new_image AFTER INSERT ON images WHEN NEW.instance_uid IN (SELECT instance_uid FROM withdrawals)
BEGIN UPDATE images SET drawback = 'withdrawn' WHERE id = NEW.id; END;
