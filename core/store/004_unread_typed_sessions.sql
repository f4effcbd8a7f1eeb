-- The sessions that wait for the editor, if `model.send` is "typed".
ALTER TABLE editor ADD COLUMN unread_typed_sessions INTEGER NOT NULL DEFAULT 0;
UPDATE editor SET unread_typed_sessions = min(unread_sessions, unread_typed);
