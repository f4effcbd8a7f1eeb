CREATE TABLE guards (
    id INTEGER PRIMARY KEY,
    project INTEGER NOT NULL REFERENCES projects,
    everywhere INTEGER NOT NULL,
    proposal INTEGER REFERENCES proposals,  -- NULL for a line that the user wrote
    file TEXT NOT NULL,
    rule TEXT NOT NULL,
    matcher TEXT NOT NULL,  -- JSON
    allows_repeat INTEGER NOT NULL,
    is_on INTEGER NOT NULL  -- one that is off is kept for its blocks
);
CREATE INDEX guards_of_proposal ON guards (proposal);

CREATE TABLE blocks (
    guard INTEGER NOT NULL REFERENCES guards,
    session TEXT NOT NULL,
    call TEXT,  -- its id, if the agent gives one
    digest TEXT NOT NULL,  -- of the command and who sent it, to know a repeat; never its text
    at TEXT NOT NULL,
    UNIQUE (guard, session, call, digest)
);

CREATE VIEW active_guards AS
SELECT g.*, root, (SELECT count(*) FROM blocks WHERE guard = g.id) AS blocked
FROM guards g JOIN projects p ON p.id = project WHERE is_on;

-- However a sign goes or changes its words, its guard is lifted in the same transaction.
CREATE TRIGGER lift_guard AFTER UPDATE OF status, sign ON proposals
WHEN new.status = 'retired'
    OR json_extract(new.sign, '$.solution') != json_extract(old.sign, '$.solution')
BEGIN
    UPDATE guards SET is_on = 0 WHERE proposal = new.id;
END;
