-- What goes to the server beside the report, and beside each later version of it.
ALTER TABLE outbox ADD COLUMN maps INTEGER NOT NULL DEFAULT 0;
ALTER TABLE outbox ADD COLUMN measurements INTEGER NOT NULL DEFAULT 0;
