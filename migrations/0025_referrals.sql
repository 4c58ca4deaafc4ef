-- Where the patient lies and who asked, from the images' header or from an order, which prevails.
ALTER TABLE studies ADD COLUMN ward TEXT;
ALTER TABLE studies ADD COLUMN referrer TEXT;
