"""What became of a delivered sign that neither the base nor our branch has."""

from typing import NamedTuple

from ..delivery.sync import Report
from ..domain.proposal import Proposal, Stage
from ..instructions import changes, git
from ..instructions.commits import commit_of, holds
from ..instructions.signs import marked_signs
from ..instructions.unmark import has_as_plain_text

CLOSED = "dropped, because its pull request was closed"
TAKEN_OUT = "taken out in review"


class Fate(NamedTuple):
    """With neither, the sign is still somewhere, or it is too early to say."""

    how: str = ""  # A person ended it. Completes "This sign was".
    why_lost: str = ""  # Completes "lost, because".


def fate_of(sign: Proposal, report: Report, *, pushes: bool) -> Fate:
    root, remote = sign.project.root, report.remote
    if is_plain_text(sign, report.base_commit):
        return Fate(kept_as_plain_text(f"{sign.file} on {remote.base}"))
    if is_plain_text(sign, report.tree):
        return Fate()
    if sign.stage == Stage.MERGED:
        return Fate(f"deleted on {remote.base}")
    if sign.branch != remote.branch:
        return Fate(why_lost=f"signs now go to {remote.branch}")
    if sign.stage != Stage.COMMITTED and pushes:
        return _fate_in_review(sign, report)
    if _changed_since(sign, report.base_commit):
        return Fate(f"deleted on {remote.base}")
    # The branch was the user's to merge into any other.
    found = changes.presence_of(root, sign.target, sign.sign, sign.commit_id)
    return Fate("deleted by hand" if found.state == "deleted" else "", found.why)


def is_plain_text(proposal: Proposal, revision: str) -> bool:
    text = git.stored_text(proposal.project.root, revision, proposal.file)
    return has_as_plain_text(text, proposal.sign)


def kept_as_plain_text(where: str) -> str:
    return f"kept as plain text in {where}, without its comments. Edit or delete it there"


def missed_the_merge(proposal: Proposal, report: Report) -> bool:
    """Whether its sign, or its removal, was pushed too late for the reviewer's merge."""
    root, request = proposal.project.root, report.requests.get(proposal.link)
    if proposal.stage == Stage.MERGED or not (request and request.state == "MERGED"):
        return False
    head = request.head_ref_oid
    # A head that we never fetched was pushed after our commit.
    if not _is_fetched(proposal, head) or _reached(proposal, report.base_commit):
        return False
    if is_plain_text(proposal, report.base_commit):
        return False
    if git.is_ancestor(root, head, f"{proposal.commit_id}^"):
        return True
    # The head may have moved on between the making of a squash and its landing.
    has_sign = holds(git.stored_text(root, head, proposal.file), {proposal.sign.id: proposal.sign})
    return proposal.is_unmerged and has_sign == proposal.is_sign


def _fate_in_review(sign: Proposal, report: Report) -> Fate:
    """Its own request counts, since a teammate may have opened another by now."""
    request, branch = report.requests.get(sign.link), report.remote.branch
    if report.problem and sign.stage == Stage.IN_REVIEW:
        return Fate()  # Only gh can tell, and it is failing.
    if request and request.state == "CLOSED":
        return Fate(CLOSED)
    if sign.adopted and missed_the_merge(sign, report):
        return Fate(f"pushed too late for the merge into {report.remote.base}")
    head = request.head_ref_oid if request else ""
    was_edited = bool(head) and not _is_fetched(sign, head)
    for revision in filter(None, (head, report.shared, report.base_commit)):
        if commit := _removal(sign, revision):
            shown = ("log", "-1", "--no-show-signature", "--format=%an", commit)
            is_on_base = revision == report.base_commit and not was_edited
            how = f"deleted on {report.remote.base}" if is_on_base else TAKEN_OUT
            return Fate(f"{how} by {git.run(sign.project.root, *shown).text}")
    if was_edited or (request and request.is_open):
        return Fate(TAKEN_OUT)
    if request or _branch_was_merged(sign, report):
        # A reviewer may have dropped it, or never seen it. Whoever approved it can find out.
        why = f"{branch} was merged without it"
        return Fate(f"left out when {branch} was merged") if sign.adopted else Fate(why_lost=why)
    return Fate(f"{CLOSED} or {branch} was rewritten" if report.shared else CLOSED)


def _is_fetched(proposal: Proposal, commit: str) -> bool:
    return bool(commit) and git.run(proposal.project.root, "cat-file", "-e", commit).ok


def _changed_since(proposal: Proposal, revision: str) -> str:
    """The revision's last commit that added or removed the sign, if ours does not follow it."""
    root, since = proposal.project.root, f"{proposal.commit_id}..{revision}"
    return commit_of(root, proposal.file, {proposal.sign.id: proposal.sign}, since)


def _reached(proposal: Proposal, base: str) -> bool:
    """Whether the base got its change, though it no longer shows it."""
    last = _changed_since(proposal, base)
    if last and not (proposal.is_sign or proposal.sign.correction):
        last = _changed_since(proposal, f"{last}^")  # The last one put the sign there.
    return bool(last) or git.is_ancestor(proposal.project.root, proposal.commit_id, base)


def _removal(sign: Proposal, revision: str) -> str:
    commit = _changed_since(sign, revision)
    text = git.stored_text(sign.project.root, commit, sign.file) if commit else None
    return "" if holds(text, {sign.sign.id: sign.sign}) else commit


def _branch_was_merged(sign: Proposal, report: Report) -> bool:
    """Whether the base has since gained a sign that was on the branch before this one."""
    root = sign.project.root
    # A true merge shows on the base's own line, as a squash does.
    log = ("rev-list", "--first-parent", f"{sign.commit_id}..{report.base_commit}")
    if not (later := git.run(root, *log).text.split()):
        return False
    base_then, branch_then = (
        marked_signs(git.stored_text(root, revision, sign.file) or "").keys()
        for revision in (f"{later[-1]}^", sign.commit_id)
    )
    return any((sign.file, each) in report.in_base for each in branch_then - base_then)
