"""Every step, from every status."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from signkeeper.core.domain import lifecycle as steps
from signkeeper.core.domain.errors import Conflict
from signkeeper.core.domain.proposal import Stage, Status
from signkeeper.core.domain.sign import Sign
from signkeeper.core.review.submit import Entry, submit
from signkeeper.core.store import proposals
from tests.support.running import context

NOW = datetime(2026, 3, 2, tzinfo=UTC)
LATER = NOW + timedelta(days=1)
VERDICT = steps.Verdict("someone", NOW, "a reason")
SIGN = Sign(id="abc123", title="Spaces", problem="Mixed.", solution="Use spaces.", origin="")
FILE = Path("/app/AGENTS.md")

# What each step leads to; a dash means that it is refused.
TABLE = """
step              pending   approved  applied   rejected  retired
Approve           approved  -         -         -         -
ApproveRemoval    retired   -         -         -         -
Reject            rejected  -         -         -         -
GiveReason        -         -         -         rejected  -
Reopen            -         -         -         pending   -
Postpone          pending   -         applied   -         -
Keep              -         -         applied   -         -
Edit              pending   -         -         -         -
DiscardEdits      pending   -         -         -         -
Retire            -         retired   retired   -         -
Restore           -         -         approved  -         approved
Redraft           pending   -         -         -         -
Withdraw          pending   -         -         -         -
OfferAgain        pending   -         -         -         -
Promote           pending   -         -         -         -
Demote            pending   -         -         -         -
LockWording       pending   approved  applied   rejected  retired
SendCard          pending   approved  applied   rejected  retired
FollowBranch      pending   -         -         -         -
Block             -         approved  applied   -         retired
Write             -         applied   applied   -         retired
NoticeProgress    -         -         applied   -         retired
DeliverAgain      -         approved  approved  -         retired
Warn              -         approved  applied   -         retired
Adopt             applied   -         -         -         -
NoticeMove        -         -         applied   -         -
Supersede         -         retired   retired   -         -
NoticeDeletion    -         retired   retired   -         -
Reinstate         -         -         -         -         applied
NoticeRewording   -         -         applied   -         -
NoticeRecurrence  -         -         applied   -         -
"""
(_, *STATUSES), *ROWS = map(str.split, TABLE.strip().splitlines())


def example(name, proposal):
    arguments = {
        "Approve": {"verdict": VERDICT},
        "ApproveRemoval": {"verdict": VERDICT},
        "Reject": {"verdict": VERDICT},
        "Retire": {"verdict": VERDICT},
        "GiveReason": {"notes": "a reason"},
        "Postpone": {"until": LATER},
        "Edit": {"sign": SIGN, "target": FILE, "reworded": True, "by_model": False},
        "Redraft": {"sign": SIGN, "target": FILE, "by_model": True},
        "Withdraw": {"reason": "it is said already"},
        "SendCard": {"now": NOW},
        "FollowBranch": {"branch": "topic"},
        "Block": {"reason": "the file is read-only", "retry_at": LATER},
        "Supersede": {"successor": proposal, "now": NOW},
        "NoticeRewording": {"sign": SIGN},
        "DeliverAgain": {"now": NOW, "sign": SIGN, "warning": ""},
        "Warn": {"warning": "It conflicts."},
        "NoticeMove": {"target": FILE},
        "NoticeProgress": {"stage": Stage.MERGED, "branch": "main", "commit_id": "c1", "link": ""},
        "Adopt": {"sign": SIGN, "target": FILE, "written_at": NOW, "by_teammate": True},
    }
    arguments["Reinstate"] = {"now": NOW}
    for timed in ("Restore", "Promote", "Write", "NoticeDeletion", "NoticeRecurrence"):
        arguments[timed] = {"now": NOW}
    return getattr(steps, name)(**arguments.get(name, {}))


@pytest.fixture
async def ctx():
    async with context() as opened:
        yield opened


@pytest.fixture
async def proposal(ctx, repo):
    submitted, _ = await submit(ctx, repo, Entry(title="Tabs", problem="Mixed.", solution="Tabs."))
    return submitted


def test_the_table_has_every_step_and_status():
    assert set(STATUSES) == set(Status)
    assert {row[0] for row in ROWS} == {step.__name__ for step in steps.Step.__subclasses__()}


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row[0])
async def test_a_step_is_saved_or_refused_by_status(ctx, proposal, row):
    step = example(row[0], proposal)
    for status, expected in zip(STATUSES, row[1:], strict=True):
        async with ctx.store.transaction() as db:
            await db.update("proposals", proposal.id, {"status": status})
            before = await proposals.get(db, proposal.id)
            if expected == "-":
                with pytest.raises(Conflict, match=f"#{proposal.id} .* first"):
                    await proposals.advance(db, proposal, step)
                assert await proposals.get(db, proposal.id) == before
            else:
                after = await proposals.advance(db, proposal, step)
                assert after.status == expected, status
                assert await proposals.get(db, proposal.id) == after


@pytest.mark.parametrize(
    ("name", "status", "new_revision", "outdates_cards"),
    [
        ("Edit", "pending", True, True),
        ("Redraft", "pending", True, True),
        ("NoticeRewording", "applied", False, True),
        ("Postpone", "pending", False, True),
        ("FollowBranch", "pending", False, True),
        ("SendCard", "pending", False, False),
        ("Demote", "pending", False, False),
        ("LockWording", "pending", False, False),
    ],
)
async def test_what_makes_a_revision_or_outdates_a_card(
    proposal, name, status, new_revision, outdates_cards
):
    before, step = replace(proposal, status=Status(status)), example(name, proposal)
    after = steps.after(before, step)
    assert after.revision == before.revision + new_revision
    assert after.card_version == before.card_version + outdates_cards
    assert steps.after(after, step) == after
