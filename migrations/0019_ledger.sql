-- The ledger's sheets that lag behind the database. The triggers that fill this table are made from the list of tables
-- in the archive crate's `ledger/mod.rs` whenever an archive is opened.
CREATE TABLE unrecorded (book TEXT NOT NULL, sheet INTEGER NOT NULL, PRIMARY KEY (book, sheet)) STRICT, WITHOUT ROWID;

-- How often the ledger has been written. The ledger knows this too, and so notices a database that has gone back in time.
CREATE TABLE ledger (generation INTEGER NOT NULL) STRICT;
INSERT INTO ledger VALUES (0);
