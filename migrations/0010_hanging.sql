-- What takes the stored grid to the usual hanging; 0 is nothing. Size, spacing and measurements are those of the hung
-- picture. It is null until the header of an image from before this column has been read again.
ALTER TABLE images ADD COLUMN turn INTEGER;
UPDATE images SET drawback = NULL WHERE drawback = 'turned';

-- These order the images that rank alike, so that the order of their import does not.
ALTER TABLE images ADD COLUMN series_number INTEGER;
ALTER TABLE images ADD COLUMN instance_number INTEGER;

-- A reader has made it the image that its study is read on.
ALTER TABLE images ADD COLUMN chosen INTEGER NOT NULL DEFAULT 0;
CREATE TRIGGER count_chosen_image AFTER UPDATE OF chosen ON images WHEN OLD.chosen != NEW.chosen
BEGIN UPDATE changes SET count = count + 1; END;
