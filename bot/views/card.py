"""What a card says, on a phone and in a terminal alike."""

from collections.abc import Iterator

from ...core.agents.registry import agent_name
from ...core.domain.confidence import PROMOTED
from ...core.domain.finding import Kind
from ...core.domain.lesson import PREDEFINED, Lesson, Source
from ...core.domain.proposal import PendingWork, Proposal, Status
from ...core.domain.track_record import TrackRecord
from ...core.review.card import Card
from ...core.review.wording import warnings_of
from ...core.text.clip import clip
from .text import Line, Span, bold, code, count, day, dim, line, with_code

SESSIONS_SHOWN = 8


def card_lines(card: Card) -> list[Line]:
    proposal = card.proposal
    where = f"{clip(proposal.project.name, 60)} · {clip(proposal.file, 100)}"
    branch = f" on {clip(card.branch, 60)}" if card.branch else ""
    lines = [line(bold(where), f"{branch} · {card.confidence}% sure · #{proposal.id}")]
    if proposal.status == Status.PENDING and proposal.removal:
        lines.append(line(bold("Remove this sign?")))
    elif proposal.status == Status.APPLIED and proposal.recurred_at:
        lines.append(line(bold("It happened again, with this sign loaded.")))
    lines.append(line(Span(card.text, "block")))
    if proposal.status != Status.PENDING:
        return [*lines, *_outcome(card)]
    if proposal.withdrawn:
        return [*lines, line(f"Withdrawn, because {proposal.withdrawn}.")]
    return [*lines, *(_removal_details(card) if proposal.removal else _details(card))]


def track_record_text(lesson: Lesson, record: TrackRecord) -> str:
    """How often the mistake happened before the sign, and since."""
    if lesson.submitted:
        return "no sessions are counted for a sign that was added by hand or imported"
    if lesson.finding.kind == Kind.DECISION:
        return f"said in {count(record.failed_before, 'session')} before, {record.recurred} since"
    before = f"failed in {record.failed_before} of {count(record.tried_before, 'session')} before"
    tried = record.held + record.recurred
    return (
        f"{before}, {record.recurred} of {tried} since" if tried else f"{before}, not tried since"
    )


def progress_text(proposal: Proposal) -> str:
    """How far an approved change has come: waiting, written or committed."""
    why = clip(proposal.blocked_reason, 400).rstrip(".")
    removing = proposal.status == Status.RETIRED
    if proposal.pending_work == PendingWork.WRITE and why:
        return f"Not {'removed' if removing else 'written'} yet: {why}. It will be tried again."
    if proposal.pending_work == PendingWork.WRITE:
        return f"{'Removing it from' if removing else 'Writing it to'} {proposal.file}…"
    if removing and not (proposal.written_at or proposal.commit_id):
        return f"It is not in {proposal.file}."
    done = f"Removed from {proposal.file}" if removing else f"Written to {proposal.file}"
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
        return f"✅ Approved{who}. {progress_text(proposal)}"
    if proposal.removal:
        return f"✅ Removal approved{who}."
    return f"↩️ Undone{who}. {progress_text(proposal)}" if who else f"↩️ This sign was {notes}."


def evidence_lines(card: Card) -> list[Line]:
    latest = list({seen.session: seen for seen in card.failures}.values())
    latest.sort(key=lambda seen: seen.at, reverse=True)
    total = f"{count(len(card.failures), 'time')} in {count(len(latest), 'session')}"
    lines = [line(bold(f"Evidence for #{card.proposal.id}"), f": {total}")]
    for seen in latest[:SESSIONS_SHOWN]:
        agent = agent_name(seen.agent)
        source = f"{agent} session {seen.session}" if agent else seen.session
        lines.append(line(dim(f"{seen.at.astimezone():%Y-%m-%d %H:%M} · {clip(source, 80)}")))
        if seen.quote:
            lines.append(line(code(seen.quote, 200)))
    if len(latest) > SESSIONS_SHOWN:
        lines.append(line(dim(f"…and {count(len(latest) - SESSIONS_SHOWN, 'earlier session')}.")))
    return lines


def _outcome(card: Card) -> Iterator[Line]:
    proposal = card.proposal
    if proposal.status == Status.APPLIED and proposal.recurred_at:
        yield line(
            f"It {track_record_text(proposal.lesson, card.track_record)}.",
            *_last_quote(card, " Last: "),
        )
    yield line(verdict_text(proposal))
    if proposal.removal and proposal.status == Status.RETIRED and card.replaced:
        yield line(progress_text(card.replaced))
    if proposal.warning:
        yield line(f"⚠️ {clip(proposal.warning, 300)}")


def _removal_details(card: Card) -> Iterator[Line]:
    lesson = card.proposal.lesson
    last = day(lesson.last_evidence, card.now)
    yield line(f"It last came up {last}, and the project has been active since.")
    yield line(f"Its record: {track_record_text(lesson, card.track_record)}.")
    yield line(dim(f"−{card.tokens} tokens a session"))


def _details(card: Card) -> Iterator[Line]:
    proposal, finding = card.proposal, card.proposal.lesson.finding
    yield _how_often(card)
    if card.replaced:
        old = card.replaced
        yield line(f"Takes the place of #{old.id} in {clip(old.file, 60)}.")
    if similar := card.similar:
        relation = "Contradicts" if similar.contradicts else "Close to"
        if not similar.proposal:
            whose = "a line that is there"
        else:
            whose = (
                f"sign #{similar.proposal.id}"
                if similar.replaceable
                else "a rule that you rejected"
            )
        yield line(f"{relation} {whose}: ", *with_code(clip(similar.text, 160)))
    if card.other_projects:
        yield line(f"Also seen in {count(card.other_projects, 'other project')}.")
    elif finding.personal and card.suggested:
        yield line("This may be about your machine alone.")
    if proposal.due_at and proposal.due_at > card.now:
        yield line("⏰ Put off: it comes back tomorrow.")
    for warning in _warnings(card):
        yield line(f"⚠️ {clip(warning, 240)}")
    notes = [f"+{card.tokens} tokens a session", "worded by a model" if proposal.by_model else ""]
    yield line(dim(" · ".join(filter(None, [*notes, _why_now(card)]))))


def _how_often(card: Card) -> Line:
    lesson, record = card.proposal.lesson, card.track_record
    last = day(card.failures[-1].at if card.failures else lesson.last_evidence, card.now)
    sessions = record.failed_before + record.recurred
    tried = record.tried_before + record.recurred + record.held
    if lesson.source == Source.HAND:
        how = f"Added {last}"
    elif lesson.submitted:
        how = f"From the {lesson.source}, {last}"
    elif lesson.finding.kind != Kind.GOTCHA:
        verb = "Said" if lesson.finding.kind == Kind.DECISION else "Seen"
        how = f"{verb} in {count(sessions, 'session')}, most recently {last}"
    else:
        share = f"{sessions} of " if tried > sessions else ""
        how = f"Failed in {share}{count(tried, 'session')}, most recently {last}"
    return line(how, *(_last_quote(card, ": ") or ["."]))


def _last_quote(card: Card, lead: str) -> list[str | Span]:
    quote = card.failures[-1].quote.strip() if card.failures else ""
    # The sign's problem often has this quote already, without a prefix such as "error: ".
    on_the_card = clip(quote.partition(": ")[2] or quote, 1000)[:60].rstrip(".") in card.text
    return [lead, code(quote)] if quote and not on_the_card else []


def _why_now(card: Card) -> str:
    proposal, finding = card.proposal, card.proposal.lesson.finding
    if proposal.replaces or proposal.lesson.submitted:
        return ""
    if not finding.proven:
        return "no fix was seen to work" if finding.kind == Kind.GOTCHA else ""
    if card.confidence < PROMOTED:
        return ""
    if finding.explicit:
        return "why now: you asked for it to be remembered"
    sessions = card.track_record.failed_before
    why = f"a third session took it to {PROMOTED}%" if sessions == 3 else f"it is past {PROMOTED}%"
    if proposal.lesson.source == PREDEFINED:
        why += ", and a predefined rule knows the fix"
    elif finding.kind == Kind.GOTCHA:
        why += ", and the fix was seen to work"
    return f"why now: {why}"


def _warnings(card: Card) -> Iterator[str]:
    yield from warnings_of(card.proposal)
    if card.target and card.target.unseen_by:
        unseen = " and ".join(map(agent_name, card.target.unseen_by))
        yield f"{unseen} will not see this file."
    if over := card.over_budget:
        size = f"{over.tokens:,} tokens and {count(over.lines, 'line')}"
        budget = f"{over.budget.max_tokens:,} and {over.budget.max_lines:,}"
        weak = over.weakest
        drop = f" Weakest sign to drop: #{weak.id}, {clip(weak.sign.title, 60)}." if weak else ""
        yield f"Over budget: the file would have {size}, against {budget}.{drop}"
    if card.obstacle:
        yield card.obstacle
