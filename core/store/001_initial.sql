-- Times are ISO 8601 text in UTC, of one length, so that they sort.

CREATE TABLE projects (
    id INTEGER PRIMARY KEY,
    root TEXT NOT NULL UNIQUE,
    -- Lessons are concluded again while these two differ, so a crash between loses nothing.
    noted INTEGER NOT NULL DEFAULT 0,
    concluded INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE transcripts (
    id INTEGER PRIMARY KEY,
    path TEXT UNIQUE,  -- NULL once the file holds something else; what it taught is kept
    size INTEGER NOT NULL,
    stamp TEXT NOT NULL,
    skipped TEXT NOT NULL,
    malformed INTEGER NOT NULL,
    project INTEGER REFERENCES projects,
    checkout TEXT,
    session TEXT,
    lineage TEXT,
    agent TEXT,
    started TEXT,
    ended TEXT
);
CREATE INDEX transcripts_of_session ON transcripts (project, session);

CREATE TABLE notes (
    transcript INTEGER NOT NULL REFERENCES transcripts,
    extractor TEXT NOT NULL,
    body BLOB NOT NULL,  -- a JSON list
    PRIMARY KEY (transcript, extractor)
);

CREATE TABLE lessons (
    id INTEGER PRIMARY KEY,
    project INTEGER NOT NULL REFERENCES projects,
    source TEXT NOT NULL,
    key TEXT NOT NULL,
    wording TEXT NOT NULL,  -- the rule, normalised
    finding TEXT NOT NULL,  -- JSON
    current INTEGER NOT NULL DEFAULT 1,
    start INTEGER NOT NULL,  -- the confidence of its first session
    same_as INTEGER REFERENCES lessons,  -- a reviewer said so; its evidence counts there
    -- These three sum up the evidence rows, and are only ever computed from them.
    peak INTEGER NOT NULL DEFAULT 0,
    occurrences INTEGER NOT NULL DEFAULT 0,
    last_evidence TEXT NOT NULL,
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    -- What knowledge is looked up by, so that a query decodes no finding that it does not give.
    kind TEXT AS (json_extract(finding, '$.kind')) STORED,
    actions TEXT AS (json_extract(finding, '$.actions')) STORED
);
CREATE INDEX lessons_by_key ON lessons (key, project);
CREATE INDEX lessons_by_wording ON lessons (project, wording);
CREATE INDEX lessons_merged ON lessons (same_as);

-- A lesson's file patterns, in the form of `globs.py`.
CREATE TABLE lesson_files (
    lesson INTEGER NOT NULL REFERENCES lessons,
    glob TEXT NOT NULL,
    PRIMARY KEY (lesson, glob)
) WITHOUT ROWID;

CREATE TABLE evidence (
    lesson INTEGER NOT NULL REFERENCES lessons,
    ref TEXT NOT NULL,
    session TEXT NOT NULL,
    at TEXT NOT NULL,
    quote TEXT NOT NULL,
    failed INTEGER NOT NULL,
    PRIMARY KEY (lesson, ref)
) WITHOUT ROWID;

CREATE TABLE proposals (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    lesson INTEGER NOT NULL REFERENCES lessons,
    status TEXT NOT NULL DEFAULT 'pending'
        CHECK (status IN ('pending', 'approved', 'applied', 'rejected', 'retired')),
    revision INTEGER NOT NULL DEFAULT 1,
    version INTEGER NOT NULL DEFAULT 1,
    sign TEXT NOT NULL,  -- JSON
    target TEXT NOT NULL,
    fixed INTEGER NOT NULL DEFAULT 0,
    by_model INTEGER NOT NULL DEFAULT 0,
    reworded INTEGER NOT NULL DEFAULT 0,
    removal INTEGER NOT NULL DEFAULT 0,
    replaces INTEGER REFERENCES proposals,
    withdrawn TEXT NOT NULL DEFAULT '',
    promoted_at TEXT,
    due_at TEXT,
    recurred_at TEXT,
    created_at TEXT NOT NULL,
    decided_at TEXT,
    decided_by TEXT NOT NULL DEFAULT '',
    notes TEXT NOT NULL DEFAULT '',
    owed TEXT NOT NULL DEFAULT '' CHECK (owed IN ('', 'write', 'commit')),
    written_at TEXT,
    commit_id TEXT NOT NULL DEFAULT '',
    branch TEXT NOT NULL DEFAULT '',
    trouble TEXT NOT NULL DEFAULT '',
    warning TEXT NOT NULL DEFAULT '',
    tries INTEGER NOT NULL DEFAULT 0,
    retry_at TEXT
);
CREATE INDEX proposals_of_lesson ON proposals (lesson);
CREATE INDEX proposals_by_status ON proposals (status);
CREATE INDEX proposals_owing ON proposals (owed) WHERE owed != '';
CREATE INDEX proposals_due ON proposals (due_at) WHERE due_at IS NOT NULL;

-- The sessions that had a lesson's sign loaded. Only these can hold or recur.
CREATE TABLE exposures (
    lesson INTEGER NOT NULL REFERENCES lessons,
    session TEXT NOT NULL,
    PRIMARY KEY (lesson, session)
) WITHOUT ROWID;

CREATE TABLE cards (
    chat INTEGER NOT NULL,
    message INTEGER NOT NULL,
    proposal INTEGER NOT NULL REFERENCES proposals,
    revision INTEGER NOT NULL,
    version INTEGER NOT NULL,
    brief INTEGER NOT NULL,  -- only the verdict, in answer to a typed one
    pushed INTEGER NOT NULL,  -- sent unasked, so it counts towards the daily cap
    sent_at TEXT NOT NULL,
    revised_at TEXT,  -- when the chat first saw this revision, if it had seen another
    PRIMARY KEY (chat, message)
);
CREATE INDEX cards_of_proposal ON cards (proposal);

CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    body TEXT NOT NULL,  -- JSON
    at TEXT NOT NULL
);

-- These three stay empty unless a model is configured.
CREATE TABLE excerpts (
    project INTEGER NOT NULL REFERENCES projects,
    ref TEXT NOT NULL,
    session TEXT NOT NULL,
    at TEXT NOT NULL,
    text TEXT NOT NULL,
    context TEXT NOT NULL,
    digest TEXT NOT NULL,  -- of the text; excerpts that share it share one answer
    stated TEXT,  -- a JSON list of the statements that passed the checks; NULL until it is read
    setbacks INTEGER NOT NULL DEFAULT 0,
    retry_at TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (project, ref)
);
CREATE INDEX excerpts_by_digest ON excerpts (digest);
CREATE INDEX excerpts_unread ON excerpts (at) WHERE stated IS NULL;

CREATE TABLE rewordings (
    rule TEXT PRIMARY KEY,
    reworded TEXT NOT NULL
);

CREATE TABLE spending (
    day TEXT PRIMARY KEY,  -- the local date
    tokens INTEGER NOT NULL,
    calls INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE state (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;
