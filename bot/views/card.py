"""What a card says, on a phone and in a terminal alike."""

from collections.abc import Iterator
from datetime import datetime

from ...core.agents.registry import agent_name, agent_names, is_global_file
from ...core.domain.finding import Kind
from ...core.domain.lesson import Lesson, Source
from ...core.domain.proposal import PendingWork, Proposal, Status
from ...core.domain.sign import Layout
from ...core.domain.track_record import TrackRecord
from ...core.instructions.targets import TO_REACH_ALL
from ...core.judges.gate import warning_for
from ...core.review.card import Card, Occurrence, SimilarRule, as_written
from ...core.review.wording import warnings_of
from ...core.text.clip import clip, clip_error
from .correction import flagged_lines
from .delivery import stage_text
from .text import Line, Span, bold, code, count, day, dim, line, until, with_code

ALL_PROJECTS = "All projects"
SESSIONS_SHOWN = 8
LONGEST_ERROR, LONGEST_QUOTE = 90, 200  # characters


def card_lines(card: Card) -> list[Line]:
    """The rule, why it is proposed, where it would go, and then whatever needs a decision."""
    proposal, rule = card.proposal, with_code(card.rule, "bold")
    if card.has_recurred:
        heading = line("It happened again, with this sign loaded:")
        record = f"{track_record_text(proposal.lesson, card.track_record).capitalize()}."
        facts = [line(record), *_clearest(card), _where(card), *_guard(card)]
        return [heading, rule, *facts, *_warning(proposal), *_put_off(card)]
    if proposal.status != Status.PENDING:
        return [rule, _where(card), *_outcome(card)]
    if proposal.withdrawn:
        return [rule, _where(card), line(f"Withdrawn, because {proposal.withdrawn}.")]
    if proposal.removal:
        return [line("Remove this sign?"), rule, _why_remove(card), _where(card), *_put_off(card)]
    if proposal.sign.flagged:
        return [*flagged_lines(proposal, card.text), *_sessions(card), _where(card), *_notes(card)]
    rest = _rest_of_sign(card)
    why = [line(_how_often(card)), *_clearest(card, proposal.sign.problem if rest else "")]
    return [rule, *why, *rest, _where(card), *_notes(card)]


def brief_lines(card: Card) -> list[Line]:
    """A receipt for a typed verdict, and what is left of a card that a newer one has replaced."""
    proposal = card.proposal
    heading = line(bold(f"#{proposal.id} "), *with_code(clip(card.rule, 120)))
    if proposal.status == Status.PENDING:
        return [heading, line(dim("Its card is elsewhere in the chat."))]
    return [heading, *_outcome(card)]


def entry_lines(card: Card) -> list[Line]:
    """A proposal in a list. It can be approved from there, so nothing of its sign is left out."""
    proposal = card.proposal
    if proposal.status != Status.PENDING:
        return brief_lines(card)
    number = bold(f"#{proposal.id} Remove: " if proposal.removal else f"#{proposal.id} ")
    heading = line(number, *with_code(card.rule))
    if proposal.withdrawn:
        return [heading, line(f"Withdrawn, because {proposal.withdrawn}.")]
    if proposal.removal:
        return [heading, _why_remove(card), line(dim(_place(card))), *_put_off(card)]
    if proposal.sign.flagged:
        flagged = flagged_lines(proposal, card.text, number=True)
        return [*flagged, line(dim(_place(card))), *_notes(card)]
    facts = line(dim(f"{_place(card)} · {_how_often(card)}"))
    return [heading, *_rest_of_sign(card), facts, *_notes(card)]


def track_record_text(lesson: Lesson, record: TrackRecord) -> str:
    """How often the mistake happened before the sign, and since."""
    blocks = f"; its guard blocked {count(record.blocked, 'call')}" if record.blocked else ""
    return _sessions_text(lesson, record) + blocks


def _sessions_text(lesson: Lesson, record: TrackRecord) -> str:
    if lesson.submitted:
        return "no sessions are counted for a sign that was added by hand or imported"
    if lesson.finding.kind == Kind.DECISION:
        return f"said in {count(record.failed_before, 'session')} before, {record.recurred} since"
    before = f"failed in {record.failed_before} of {count(record.tried_before, 'session')} before"
    tried = record.held + record.recurred
    if tried:
        return f"{before}, {record.recurred} of {tried} since"
    return f"{before}, {'none' if record.blocked else 'not tried'} since"


def progress_text(proposal: Proposal) -> str:
    """How far an approved change has come: waiting, written or committed."""
    why = clip(proposal.blocked_reason, 400).rstrip(".")
    removing = proposal.status == Status.RETIRED
    if proposal.pending_work == PendingWork.WRITE and why:
        again = "It will be tried again." if proposal.retry_at else "Then run signkeeper apply."
        undone = "undone" if proposal.sign.correction else "removed"
        return f"Not {undone if removing else 'written'} yet: {why}. {again}"
    if proposal.pending_work == PendingWork.WRITE:
        undoing = "Changing it back in" if proposal.sign.correction else "Removing it from"
        return f"{undoing if removing else 'Writing it to'} {proposal.file}…"
    if proposal.stage:
        return stage_text(proposal)
    if removing and not (proposal.written_at or proposal.commit_id):
        return f"It is not in {proposal.file}."
    done = f"Removed from {proposal.file}" if removing else f"Written to {proposal.file}"
    if proposal.sign.correction:
        done = f"Changed {'back ' * removing}in {proposal.file}"
    if proposal.commit_id:
        return f"{done} and committed on {proposal.branch} as {proposal.commit_id[:7]}."
    again = " It will be tried again." if proposal.retry_at and proposal.pending_work else ""
    return f"{done}; not committed, because {why}.{again}" if why else f"{done}."


def verdict_text(proposal: Proposal) -> str:
    """Who decided what, and the result."""
    who = f" by {clip(proposal.decided_by, 80)}" if proposal.decided_by else ""
    notes = clip(proposal.notes, 200).rstrip(".")
    if proposal.status == Status.PENDING:
        return f"#{proposal.id} is open for review."
    if proposal.status == Status.REJECTED:
        outcome = "The sign stays." if proposal.removal else "It will not be asked again."
        reason = f": {notes}" if notes else ""
        return f"❌ Rejected{who}{reason}. {outcome}"
    if proposal.status != Status.RETIRED:
        note = f": {notes}" if notes else ""
        return f"✅ Approved{who}{note}. {progress_text(proposal)}"
    if proposal.removal:
        return f"✅ Removal approved{who}."
    what = "correction" if proposal.sign.correction else "sign"
    return f"↩️ Undone{who}. {progress_text(proposal)}" if who else f"↩️ This {what} was {notes}."


def project_text(proposal: Proposal) -> str:
    """Where its sign applies. One in a global file belongs to no project in particular."""
    return ALL_PROJECTS if is_global_file(proposal.target) else clip(proposal.project.name, 60)


def put_off_text(proposal: Proposal, now: datetime) -> str:
    return f"⏰ #{proposal.id} is put off until {until(proposal.due_at or now, now)}."


def evidence_lines(card: Card) -> list[Line]:
    """The latest sessions' commands or words. Sessions that read the same are shown once."""
    occurrences = card.occurrences
    heading = bold(f"Evidence for #{card.proposal.id}")
    if not card.has_evidence:
        return [line(heading, f": {_how_often(card)}"), *_clearest(card)]
    total = f"{count(len(card.failures), 'time')} in {count(len(occurrences), 'session')}"
    lines = [line(heading, f": {total}, {card.confidence}% sure.")]
    alike: dict[tuple[tuple[Span, ...], ...], list[Occurrence]] = {}
    for occurrence in occurrences[:SESSIONS_SHOWN]:
        alike.setdefault(tuple(map(tuple, _occurrence(card, occurrence))), []).append(occurrence)
    for rows, (latest, *earlier) in alike.items():
        names = dict.fromkeys(agent_name(each.seen.agent) for each in (latest, *earlier))
        parts = (day(latest.seen.at, card.now).capitalize(), ", ".join(filter(None, names)))
        more = f", and in {count(len(earlier), 'more session')}" if earlier else ""
        lines += [[], line(dim(" · ".join(filter(None, parts)) + more)), *map(list, rows)]
    if (left := len(occurrences) - SESSIONS_SHOWN) > 0:
        lines += [[], line(dim(f"…and {count(left, 'earlier session')}."))]
    return lines


def exact_lines(card: Card) -> list[Line]:
    proposal = card.proposal
    return [line(bold(f"#{proposal.id} in {proposal.file}")), line(Span(card.text, "block"))]


def _how_often(card: Card) -> str:
    lesson, record = card.proposal.lesson, card.track_record
    last = day(card.failures[-1].at if card.failures else lesson.last_evidence, card.now)
    sessions = record.failed_before + record.recurred
    tried = record.tried_before + record.recurred + record.held
    if lesson.source == Source.HAND:
        return f"Added by hand {last}."
    if lesson.submitted:
        return f"From the {lesson.source}, {last}."
    when = f"most recently {last}" if sessions > 1 else last
    if lesson.finding.kind != Kind.GOTCHA:
        verb = "Said" if lesson.finding.kind == Kind.DECISION else "Seen"
        return f"{verb} in {count(sessions, 'session')}, {when}."
    share = f"{sessions} of " if tried > sessions else ""
    no_fix = "" if lesson.finding.proven else " No fix was seen to work."
    if no_fix and any(example.worked for example in lesson.finding.examples):
        no_fix = " The fix is not certain."
    return f"Failed in {share}{count(tried, 'session')}, {when}.{no_fix}"


def _sessions(card: Card) -> list[Line]:
    """What the sessions show of a flagged line. An ignored line's reason has its count."""
    if not card.proposal.is_from_audit:
        return [line(_how_often(card)), *_clearest(card)]
    shown, flagged = _clearest(card) if card.has_evidence else [], card.proposal.sign.flagged
    if shown and flagged and flagged.kind == "harmful":
        sessions = len({seen.session for seen in card.failures})
        shown.insert(0, line(f"Failed in {count(sessions, 'session')}."))
    return [*shown, *_guard(card)]


def _clearest(card: Card, said: str = "") -> list[Line]:
    return _occurrence(card, card.clearest, said) if card.clearest else []


def _occurrence(card: Card, occurrence: Occurrence, said: str = "") -> list[Line]:
    """`said` is text that the card shows anyway. An error that stands there is not repeated."""
    finding, example = card.proposal.lesson.finding, occurrence.example
    quote = occurrence.seen.quote.strip()
    gist = quote.partition(". ")[0] if len(quote) > LONGEST_ERROR else quote
    error = [] if gist in said else with_code(clip_error(gist, LONGEST_ERROR))
    if example:
        lines = [line("✗ ", code(example.failed), ": " if error else "", *error)]
        if example.worked:
            where = " outside the sandbox" if example.unsandboxed else ""
            lines.append(line("✓ ", code(example.worked), where))
        return lines
    if finding.kind == Kind.GOTCHA and not finding.examples:
        return [line("✗ ", *error)] if error else []
    return [line("“", *with_code(clip(quote, LONGEST_QUOTE)), "”")] if quote else []


def _rest_of_sign(card: Card) -> list[Line]:
    """Whatever approving writes besides the rule."""
    sign = card.proposal.sign
    if sign.layout == Layout.BULLET:
        return []
    is_section = sign.layout == Layout.SECTION
    parts = (sign.problem, sign.origin) if is_section else (sign.date, ", ".join(sign.tags))
    rest = " · ".join(as_written(part) for part in (sign.title, *parts) if part.strip())
    return [with_code(f"Written with it: {rest}", "dim")] if rest else []


def _place(card: Card) -> str:
    proposal = card.proposal
    branch = f" on {clip(card.branch, 60)}" if card.branch else ""
    file = proposal.file if len(proposal.file) <= 100 else f"…{proposal.file[-99:]}"
    clone = card.clone if len(card.clone) <= 100 else f"…{card.clone[-99:]}"
    name = clone if clone and not is_global_file(proposal.target) else project_text(proposal)
    return f"{name} · {file}{branch}"


def _where(card: Card) -> Line:
    """No other proposal's number comes before this line's."""
    proposal, parts = card.proposal, [_place(card)]
    if proposal.status == Status.PENDING and not proposal.withdrawn:
        parts.append(
            f"{'−' if proposal.removal or card.tokens < 0 else '+'}{abs(card.tokens)} tokens"
        )
        parts += ["worded by a model"] if proposal.by_model else []
    return line(dim(" · ".join([*parts, f"#{proposal.id}"])))


def _outcome(card: Card) -> Iterator[Line]:
    proposal = card.proposal
    yield line(verdict_text(proposal))
    if proposal.removal and proposal.status == Status.RETIRED and card.replaced:
        yield line(progress_text(card.replaced))
    if proposal.kept and proposal.is_sign:
        yield line("👌 Kept as it is, though its mistake has recurred.")
    yield from _guard(card)
    yield from _warning(proposal)


def _guard(card: Card) -> list[Line]:
    return [line("🛡 Enforced by a guard.")] if card.is_enforced else []


def _warning(proposal: Proposal) -> list[Line]:
    return [with_code(f"⚠️ {clip(proposal.warning, 300)}")] if proposal.warning else []


def _why_remove(card: Card) -> Line:
    lesson = card.proposal.lesson
    last, record = day(lesson.last_evidence, card.now), track_record_text(lesson, card.track_record)
    return line(f"It last came up {last}, though the project has been active. It {record}.")


def _put_off(card: Card) -> list[Line]:
    proposal = card.proposal
    is_put_off = proposal.due_at and proposal.due_at > card.now
    return [line(put_off_text(proposal, card.now))] if is_put_off else []


def _notes(card: Card) -> Iterator[Line]:
    """Only what the reviewer can do something about."""
    if old := card.replaced:
        yield line(f"Takes the place of #{old.id} in {clip(old.file, 60)}.")
    if card.ends_a_guard:
        yield line("That lifts its guard. You can then enforce the new wording.")
    yield from _warning(card.proposal)
    if card.similar:
        yield _similar(card.similar)
    if is_global_file(card.proposal.target) and card.has_evidence:
        others = f" and {count(card.other_projects, 'other project')}" * bool(card.other_projects)
        yield line(f"Seen in {clip(card.proposal.project.name, 60)}{others}.")
    elif card.other_projects:
        yield line(f"Also seen in {count(card.other_projects, 'other project')}.")
    elif card.suggested:
        yield line("This may be about you or your machine alone.")
    for warning in _warnings(card):
        yield with_code(f"⚠️ {clip(warning, 300)}")
    yield from _put_off(card)


def _similar(similar: SimilarRule) -> Line:
    relation, cure = "Contradicts" if similar.contradicts else "Close to", ""
    if not similar.proposal:
        whose = "a line that is there"
        cure = " If you approve, take that line out." if similar.contradicts else ""
    elif similar.replaceable:
        whose = f"sign #{similar.proposal.id}"
    else:
        whose = "a rule that you rejected"
    return line(f"{relation} {whose}: “", *with_code(clip(similar.text, 160)), f"”{cure}")


def _warnings(card: Card) -> Iterator[str]:
    """Each says what to do about it."""
    proposal = card.proposal
    risks = [risk for risk in warnings_of(proposal) if risk != proposal.warning]
    general = warning_for(proposal.sign.solution)
    if proposal.lesson.finding.warning not in ("", general):  # It says the same more exactly.
        risks = [risk for risk in risks if risk != general]
    if risks:
        yield f"{clip(' '.join(risks), 240)} If you do not want that, edit or reject it."
    if card.target and (unseen := card.target.unseen_by):
        cure = TO_REACH_ALL
        if (other := card.other_target) and set(other.unseen_by) < set(unseen):
            reached = agent_names(each for each in unseen if each not in other.unseen_by)
            cure = f"To reach {reached}, change the file to {proposal.project.label(other.path)}."
        yield f"{agent_names(unseen)} will not see this file. {cure}"
    if over := card.over_budget:
        size, cures = f"{over.tokens:,} tokens and {count(over.lines, 'line')}", []
        if weakest := over.weakest:
            cures.append(f"undo the weakest sign, #{weakest.id} ({clip(weakest.sign.title, 60)})")
        if dearest := over.dearest:
            cures.append(f"shorten “{clip(dearest.title, 40)}” ({count(dearest.tokens, 'token')})")
        cure = ", or ".join(cures) or "shorten the file"
        yield f"Over budget, at {size}. To make room, {cure}."
    if card.obstacle:
        yield card.obstacle
