CREATE TABLE editor (
    project INTEGER PRIMARY KEY REFERENCES projects,
    state TEXT NOT NULL DEFAULT '{}',  -- JSON
    asked_at TEXT,
    -- These sum up the project's episodes, so that nobody has to decode them to know.
    unread INTEGER NOT NULL DEFAULT 0,
    unread_typed INTEGER NOT NULL DEFAULT 0,  -- those that `model.send = "typed"` allows
    unread_sessions INTEGER NOT NULL DEFAULT 0,
    unexplained INTEGER NOT NULL DEFAULT 0,  -- failures that recur, and that no lesson covers
    dropped TEXT NOT NULL DEFAULT '[]'  -- JSON
);

-- The messages that were kept for the first release's model become episodes.
INSERT INTO notes (transcript, extractor, body, version)
SELECT transcript, 'messages', CAST(json_group_array(json_object(
    'ref', ref, 'session', session, 'at', at, 'text', text, 'last_call', context
)) AS BLOB), 1
FROM (
    SELECT e.*, (
        SELECT min(id) FROM transcripts t WHERE t.project = e.project AND t.session = e.session
    ) AS transcript FROM excerpts e
) WHERE transcript IS NOT NULL GROUP BY transcript;
DROP TABLE excerpts;
DROP TABLE rewordings;

-- Episodes that teach nothing are deleted some months after this.
ALTER TABLE transcripts ADD COLUMN read_at TEXT;
UPDATE transcripts SET read_at = strftime('%Y-%m-%dT%H:%M:%f000+00:00', 'now');

UPDATE lessons SET source = 'first release'
WHERE source IN ('commands', 'paths', 'tools', 'stated', 'model');

-- Today's judges read every project again, even if it gets no new session.
UPDATE projects SET noted = noted + 1;
