-- The entries of the /review lists in the chat. The columns mean what they do in `cards`.
CREATE TABLE listed (
    chat INTEGER NOT NULL,
    message INTEGER NOT NULL,
    proposal INTEGER NOT NULL REFERENCES proposals,
    position INTEGER NOT NULL,
    project INTEGER,  -- that the list is limited to
    revision INTEGER NOT NULL,  -- 0 if the sign was too long to be shown whole
    version INTEGER NOT NULL,
    sent_at TEXT NOT NULL,
    revised_at TEXT,
    PRIMARY KEY (chat, message, proposal)
);
CREATE INDEX listed_of_proposal ON listed (proposal);

-- A lesson has one live card. Its older ones keep their buttons until they are next edited.
UPDATE cards AS old SET brief = 1 WHERE EXISTS (
    SELECT 1 FROM cards
    WHERE chat = old.chat AND proposal = old.proposal AND message > old.message AND NOT brief
);
