-- A guard whose sign was reworded in its file is off, and the user has yet to deal with that.
ALTER TABLE guards ADD COLUMN has_lapsed INTEGER NOT NULL DEFAULT 0;

DROP TRIGGER lift_guard;
CREATE TRIGGER lift_guard AFTER UPDATE OF status, sign ON proposals
WHEN new.status = 'retired'
    OR json_extract(new.sign, '$.solution') != json_extract(old.sign, '$.solution')
BEGIN
    UPDATE guards SET is_on = 0, has_lapsed = (is_on OR has_lapsed) AND new.status != 'retired'
    WHERE proposal = new.id;
END;
