-- See `judges/memo.py`. A memo quotes episodes, so whatever deletes or redacts those deletes it too.
CREATE TABLE memos (
    project INTEGER PRIMARY KEY REFERENCES projects ON DELETE CASCADE,
    body BLOB NOT NULL
);
