ALTER TABLE proposals RENAME COLUMN fixed TO wording_locked;
ALTER TABLE proposals RENAME COLUMN version TO card_version;
ALTER TABLE proposals RENAME COLUMN owed TO pending_work;
ALTER TABLE proposals RENAME COLUMN trouble TO blocked_reason;
