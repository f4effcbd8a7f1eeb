"""One round with the remote: fetch, commit what is new, push, and see to the pull request.

A round reports which signs are where, and keeps nothing in memory, so it is safe to repeat.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event

from ..agents.registry import default_file_names
from ..domain.errors import UserError
from ..domain.session import AgentId
from ..instructions import git
from ..instructions.commits import holds
from . import hooks, trees
from .branch import Edit, SignBranch
from .description import description
from .errors import DeliveryError, RemoteMoved
from .forge import GitHub, NoGh, PullRequest, link_to_open, site_of
from .remote import Remote
from .trees import PlacedSigns

_ATTEMPTS = 3  # when teammates push at the same moment


@dataclass(frozen=True, kw_only=True)
class Request:
    root: Path
    base: str  # Empty for the remote's default branch.
    pushes: bool
    scratch: Path  # A folder that may be made for a checkout.
    edits: Mapping[tuple[int, ...], Edit]  # By the numbers of their proposals, in order.
    only_looks: bool  # Change neither the branch nor the pull request.
    files: Collection[str]  # Where to look for signs, besides the usual instruction files.
    corrections: PlacedSigns  # They have no marks, so they must be named to be found.
    agents: Collection[AgentId]
    title: str  # For a new pull request.
    counts: Mapping[str, str]  # For its description, by a sign's id.


@dataclass
class Report:
    remote: Remote
    in_base: PlacedSigns = field(default_factory=dict)
    on_branch: PlacedSigns = field(default_factory=dict)  # As the base would be after a merge.
    base_commit: str = ""
    tip: str = ""
    tree: str = ""  # What `on_branch` was read from.
    shared: str = ""  # The remote's copy of the branch, as it was fetched.
    commits: dict[int, str] = field(default_factory=dict)  # By a proposal's number.
    refusals: dict[int, UserError] = field(default_factory=dict)  # Edits that were not committed.
    is_current: bool = False  # The signs above were read, and after a fetch.
    is_pushed: bool = False  # The remote has every change that was committed.
    is_in_conflict: bool = False  # A person must merge the base into the branch.
    is_open: bool = False  # `link` is a pull request. Otherwise it opens one.
    requests: dict[str, PullRequest] = field(default_factory=dict)  # By link, as gh told at first.
    link: str = ""
    problem: UserError | None = None  # With the remote or with gh.

    @property
    def places(self) -> tuple[PlacedSigns, PlacedSigns]:
        return self.in_base, self.on_branch


def synchronise(request: Request, stop: Event) -> Report:
    """Never raises a `UserError`: the report has it."""
    hooks.discard_checkout(request.root, request.scratch)
    for _ in range(_ATTEMPTS):
        report = Report(Remote.of(request.root, request.base))
        try:
            _round(request, report, stop)
        except (UserError, OSError) as raised:
            error = raised if isinstance(raised, UserError) else DeliveryError(str(raised))
            report.problem = error
            uncommitted = set[int]().union(*request.edits) - report.commits.keys()
            report.refusals = dict.fromkeys(uncommitted, error) | report.refusals
        if not isinstance(report.problem, RemoteMoved):
            break
    return report


def _round(request: Request, report: Report, stop: Event) -> None:
    github, latest, is_online = _fetch(request, report, stop)
    remote = report.remote
    if report.problem and not remote.base_commit():
        raise report.problem
    branch = SignBranch(remote, request.scratch, stop, pushes=request.pushes)
    report.shared = branch.shared
    if latest and latest.is_open:
        report.link, report.is_open = latest.url, True
    elif latest:
        branch.leave_behind(latest.head_ref_oid)
    try:
        if not request.only_looks:
            _commit(request, report, branch)
    finally:
        _read_signs(request, report, branch)
        report.is_current = is_online
    if request.only_looks or not (request.pushes and is_online):
        return
    printed = branch.push()
    report.is_pushed = True
    if not report.is_open:
        report.link = link_to_open(site_of(remote.addresses()), remote.base, remote.branch, printed)
    if github:
        _update_pull_request(request, report, github, latest, has_changes=branch.has_changes())


def _fetch(
    request: Request, report: Report, stop: Event
) -> tuple[GitHub | None, PullRequest | None, bool]:
    """gh if it can be used, the latest pull request, and whether the fetch worked."""
    if not report.remote.name:
        if request.pushes:
            report.problem = DeliveryError("the repository has no remote; add one")
        return None, None, not request.pushes
    github, latest = None, None
    try:
        branches = report.remote.list_branches(stop)
        remote = report.remote = Remote.of(request.root, request.base)
        # Before the fetch, so that the base has whatever gh calls merged.
        if request.pushes:
            github, latest = _ask_github(report, stop)
        remote.fetch(stop, with_branch=request.pushes and remote.branch in branches)
    except DeliveryError as error:
        report.problem = error
        return None, None, False
    return github, latest, True


def _ask_github(report: Report, stop: Event) -> tuple[GitHub | None, PullRequest | None]:
    github = GitHub(report.remote, stop)
    try:
        report.requests = {each.url: each for each in github.requests()}
        return github, next(reversed(report.requests.values()), None)
    except NoGh:
        pass
    except DeliveryError as error:
        report.problem = error
    return None, None


def _commit(request: Request, report: Report, branch: SignBranch) -> None:
    branch.check_movable()
    # While gh fails, the request may have been closed, and that is later told by its commits.
    may_rewrite = not (request.pushes and report.problem)
    branch.catch_up({edit.name for edit in request.edits.values()}, may_rewrite=may_rewrite)
    branch.save()
    for numbers, edit in request.edits.items():
        try:
            report.commits |= dict.fromkeys(numbers, branch.commit(edit, request.agents))
        except UserError as error:  # One sign that is refused must not hold back the others.
            report.refusals |= dict.fromkeys(numbers, error)


def _read_signs(request: Request, report: Report, branch: SignBranch) -> None:
    root, tree = request.root, branch.tree_if_merged()
    names = {*request.files, *trees.changed_files(root, branch.base, tree)}
    patterns = [*(f":(glob)**/{name}" for name in default_file_names()), *map(git.literal, names)]
    report.in_base = trees.signs_in(root, branch.base, patterns)
    is_same = not branch.has_changes()
    report.on_branch = report.in_base if is_same else trees.signs_in(root, tree, patterns)
    for key, sign in request.corrections.items():
        for signs, revision in zip(report.places, (branch.base, tree), strict=True):
            if holds(git.stored_text(root, revision, key[0]), {sign.id: sign}):
                signs[key] = sign
    report.base_commit, report.tip, report.tree = branch.base, branch.tip, tree
    report.is_in_conflict = branch.is_in_conflict()


def _update_pull_request(
    request: Request,
    report: Report,
    github: GitHub,
    latest: PullRequest | None,
    *,
    has_changes: bool,
) -> None:
    opened = latest if latest and latest.is_open else None
    existing = opened.body.replace("\r\n", "\n") if opened else ""
    body = description(existing, report.in_base, report.on_branch, request.counts)
    try:
        if opened and not has_changes:
            github.close(opened)
        elif opened and body.strip() != existing.strip():
            github.describe(opened, body)
        elif has_changes and not opened:
            report.link, report.is_open = github.open(request.title, body), True
    except NoGh:
        raise DeliveryError("gh is no longer logged in; run `gh auth login`") from None
