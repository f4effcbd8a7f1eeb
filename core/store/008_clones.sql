-- Its remote, else its first commit. It is empty for a plain folder, and until git has been asked.
ALTER TABLE projects ADD COLUMN identity TEXT NOT NULL DEFAULT '';

-- The columns are those of `domain.project.Clone`. A project's `root` is one of its clones.
CREATE TABLE clones (
    project INTEGER NOT NULL REFERENCES projects,
    path TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'here' CHECK (state IN ('here', 'gone', 'replaced')),
    fingerprint TEXT NOT NULL DEFAULT '',
    stamp TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (project, path)
);
CREATE UNIQUE INDEX clones_by_path ON clones (path) WHERE state != 'replaced';
INSERT INTO clones (project, path) SELECT id, root FROM projects;

-- Every worktree that git has listed, since one is often deleted before its sessions are read.
CREATE TABLE worktrees (
    path TEXT PRIMARY KEY,
    project INTEGER NOT NULL REFERENCES projects
) WITHOUT ROWID;

ALTER TABLE transcripts ADD COLUMN clone TEXT;
UPDATE transcripts SET clone = (SELECT root FROM projects WHERE id = project);
ALTER TABLE transcripts ADD COLUMN inferred INTEGER NOT NULL DEFAULT 0;
-- JSON: where its session ran, if it was skipped because of that.
ALTER TABLE transcripts ADD COLUMN origin TEXT;
-- What a session did in each further repository has a row of its own, with no path.
ALTER TABLE transcripts ADD COLUMN part_of INTEGER REFERENCES transcripts;
CREATE INDEX transcripts_parts ON transcripts (part_of) WHERE part_of IS NOT NULL;

-- A guard holds in the clone that has its rule.
DROP VIEW active_guards;
CREATE VIEW active_guards AS
SELECT g.*, coalesce((
    SELECT max(path) FROM clones c
    WHERE c.project = g.project AND state != 'replaced' AND instr(file, path || '/') = 1
), root) AS root, (SELECT count(*) FROM blocks WHERE guard = g.id) AS blocked
FROM guards g JOIN projects p ON p.id = project WHERE is_on;
