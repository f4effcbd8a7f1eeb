ALTER TABLE proposals RENAME COLUMN fixed TO wording_locked;
ALTER TABLE proposals RENAME COLUMN version TO card_version;
ALTER TABLE proposals RENAME COLUMN owed TO pending_work;
ALTER TABLE proposals RENAME COLUMN trouble TO blocked_reason;

ALTER TABLE proposals ADD COLUMN replaced_by INTEGER REFERENCES proposals;
UPDATE proposals AS old SET replaced_by = (
    SELECT id FROM proposals WHERE replaces = old.id AND old.notes = 'replaced by #' || id
) WHERE status = 'retired';

-- The version of the extractor that wrote the notes.
ALTER TABLE notes ADD COLUMN version INTEGER NOT NULL DEFAULT 1;
UPDATE notes SET version = 2 WHERE extractor IN ('paths', 'stated', 'tools');
UPDATE notes SET version = 3 WHERE extractor = 'commands';

-- The process in which a bug of ours kept the file from being read in full. Others try again.
ALTER TABLE transcripts ADD COLUMN failed_in INTEGER;
UPDATE transcripts SET failed_in = 0 WHERE instr(stamp, ':fault:');
