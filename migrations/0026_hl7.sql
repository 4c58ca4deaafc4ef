-- Orders and changes of patients that come by HL7, and the results that go back.

CREATE TABLE hl7_listener (id INTEGER PRIMARY KEY CHECK (id = 1), value TEXT NOT NULL) STRICT;
CREATE TABLE hl7_destinations (name TEXT PRIMARY KEY COLLATE NOCASE, value TEXT NOT NULL) STRICT;

-- A digest of each message that changed something. One that comes again must not undo what came between.
CREATE TABLE hl7_messages (id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE) STRICT;

CREATE TABLE orders (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    sender      TEXT NOT NULL COLLATE NOCASE,
    placer      TEXT,
    filler      TEXT,
    accession   TEXT COLLATE NOCASE,
    name        TEXT,
    birth_date  TEXT,
    sex         TEXT,
    procedure   TEXT,
    indication  TEXT,
    urgent      INTEGER NOT NULL DEFAULT 0,
    referrer    TEXT,
    ward        TEXT,
    -- The fields that its result repeats.
    echo        TEXT NOT NULL DEFAULT '{}',
    cancelled   INTEGER NOT NULL DEFAULT 0,
    received_at TEXT NOT NULL
) STRICT;
CREATE INDEX orders_by_accession ON orders (accession);
CREATE INDEX orders_by_placer ON orders (placer);
CREATE INDEX orders_by_filler ON orders (filler);
CREATE INDEX cancelled_orders ON orders (id) WHERE cancelled;
CREATE INDEX studies_by_accession ON studies (accession COLLATE NOCASE) WHERE accession IS NOT NULL;

-- The IDs of an order's patient. One that a merge has made `former` still finds images that were taken under it.
CREATE TABLE order_identifiers (
    order_id         INTEGER NOT NULL REFERENCES orders ON DELETE CASCADE,
    identifier       TEXT NOT NULL,
    issuer           TEXT NOT NULL,
    universal_issuer TEXT NOT NULL,
    kind             TEXT NOT NULL,
    place            INTEGER NOT NULL,
    former           INTEGER NOT NULL,
    PRIMARY KEY (order_id, identifier, issuer)
) STRICT;
CREATE INDEX order_identifiers_by_identifier ON order_identifiers (identifier);

-- An order and a study that share an accession number, or of which a reader has said whether they belong together.
CREATE TABLE order_links (
    order_id   INTEGER NOT NULL REFERENCES orders ON DELETE CASCADE,
    study      INTEGER NOT NULL REFERENCES studies ON DELETE CASCADE,
    link       TEXT NOT NULL CHECK (link IN ('matched', 'mismatched', 'apart')),
    difference TEXT,
    by_reader  INTEGER NOT NULL,
    PRIMARY KEY (study, order_id)
) STRICT;
CREATE INDEX order_links_by_order ON order_links (order_id);
CREATE INDEX mismatched_order_links ON order_links (order_id) WHERE link = 'mismatched';

-- The orders that a person should look at.
CREATE VIEW doubtful_orders AS
SELECT order_id FROM order_links CROSS JOIN orders ON id = order_id WHERE link = 'mismatched' AND NOT cancelled
UNION
SELECT order_id FROM orders CROSS JOIN order_links ON order_id = orders.id CROSS JOIN studies ON studies.id = study
WHERE cancelled AND link = 'matched' AND status NOT IN ('final', 'addended');

-- What a study said before an order prevailed, so that a match can be undone.
CREATE TABLE unordered_details (
    study         INTEGER PRIMARY KEY REFERENCES studies ON DELETE CASCADE,
    indication    TEXT,
    referrer      TEXT,
    ward          TEXT,
    urgent        INTEGER NOT NULL,
    -- Whether its orders were urgent when last looked at. Until that changes, the reader's mark stands.
    urgent_orders INTEGER NOT NULL
) STRICT;

-- Who a sender says that a patient is now, where the archive cannot be sure that this patient is meant.
CREATE TABLE patient_updates (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    patient     INTEGER NOT NULL UNIQUE REFERENCES patients ON DELETE CASCADE,
    identifier  TEXT NOT NULL,
    issuer      TEXT NOT NULL,
    name        TEXT,
    birth_date  TEXT,
    sex         TEXT,
    sender      TEXT NOT NULL,
    received_at TEXT NOT NULL
) STRICT;

-- One signed version of a report, for one destination: the report with its first `signatures` and first `addenda`.
-- `message` is what may have reached the destination without an answer. It goes again byte for byte.
CREATE TABLE hl7_results (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    destination TEXT NOT NULL COLLATE NOCASE REFERENCES hl7_destinations ON DELETE CASCADE,
    study       INTEGER NOT NULL REFERENCES studies ON DELETE CASCADE,
    signatures  INTEGER NOT NULL,
    addenda     INTEGER NOT NULL,
    result      TEXT NOT NULL CHECK (result IN ('preliminary', 'final', 'corrected')),
    control_id  TEXT,
    message     TEXT,
    attempts    INTEGER NOT NULL DEFAULT 0,
    tried_at    TEXT,
    problem     TEXT,
    sent        INTEGER NOT NULL DEFAULT 0,
    UNIQUE (study, destination, signatures, addenda)
) STRICT;
CREATE INDEX hl7_results_waiting_first ON hl7_results (sent, id);

CREATE TRIGGER count_new_order AFTER INSERT ON orders BEGIN UPDATE changes SET count = count + 1; END;
CREATE TRIGGER count_changed_order AFTER UPDATE ON orders BEGIN UPDATE changes SET count = count + 1; END;
CREATE TRIGGER count_deleted_order AFTER DELETE ON orders BEGIN UPDATE changes SET count = count + 1; END;
CREATE TRIGGER count_new_order_link AFTER INSERT ON order_links BEGIN UPDATE changes SET count = count + 1; END;
CREATE TRIGGER count_new_update AFTER INSERT ON patient_updates BEGIN UPDATE changes SET count = count + 1; END;
CREATE TRIGGER count_settled_update AFTER DELETE ON patient_updates BEGIN UPDATE changes SET count = count + 1; END;
