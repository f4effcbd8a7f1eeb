"""What an audit says, on a phone and in a terminal alike."""

from collections.abc import Callable, Iterator

from ...core.audit.cost import sections
from ...core.audit.finding import Flaw, LineFinding
from ...core.audit.passages import Document
from ...core.audit.run import Audit
from ...core.config.schema import SignSettings
from ...core.domain.proposal import Proposal, Status
from ...core.review.corrections import Offer
from ...core.text.clip import clip
from ...core.text.tokens import tokens
from .text import Line, bold, code, count, dim, line, with_code, without_links

Scrub = Callable[[str], str]
Command = Callable[[str, int], str]  # how a front end writes a command with a proposal's number

SECTIONS_SHOWN = 5


def summary_line(audit: Audit) -> Line:
    name = clip(audit.project.name, 60)
    if not audit.documents:
        return line(f"{name} has no instruction file to audit.")
    found = count(len(audit.findings), "finding") if audit.findings else "nothing wrong found"
    read = f"{count(len(audit.documents), 'file')} and {count(audit.sessions, 'session')} read"
    return line(bold(f"{name}: {found}"), f" ({read})")


def finding_lines(offer: Offer, scrub: Scrub, command: Command) -> list[Line]:
    finding = offer.finding
    place = f"{clip(finding.document.name, 100)}:{finding.line + 1}"
    judge = " · judged by a model" if finding.by_model else ""
    lines = [
        line(
            bold(finding.kind.capitalize()), " ", *without_links(place), dim(judge) if judge else ""
        ),
        line("“", *with_code(clip(scrub(finding.text).strip(), 160)), "”"),
        with_code(clip(scrub(finding.why), 300)),
    ]
    if finding.failures:
        lines.append(with_code(clip(scrub(finding.failures), 160)))
    if finding.tool:
        lines.append(line(*without_links(tool_text(finding.tool))))
    return lines + [line(f"→ {text}") for text in _what_to_do(offer, command)]


def tool_text(tool: str) -> str:
    return f"That text is written by {clip(tool, 40)}, which would overwrite an edit."


def _what_to_do(offer: Offer, command: Command) -> Iterator[str]:
    finding = offer.finding
    for proposal in offer.proposals:
        number, status = proposal.id, proposal.status
        if reopen := {Status.REJECTED: "undo", Status.RETIRED: "again"}.get(status):
            yield f"Its fix, #{number}, is {status}. To reopen it: {command(reopen, number)}"
        else:
            state = "" if status == Status.PENDING else f" (#{number} is {status})"
            yield f"{_action(proposal, finding)}{state}: {command('show', number)}"
    if sign := offer.sign:
        yield f"It is sign #{sign.id}: {command('edit', sign.id)}, or {command('undo', sign.id)}"
    card = offer.sign or next(iter(offer.proposals), None)
    if finding.can_enforce and card:
        yield f"Or enforce it: {command('enforce', card.id)}"
    elif finding.can_enforce:
        yield f"Enforce it: signkeeper enforce {finding.document.name}:{finding.line + 1}"
    if not card:
        yield "Edit it by hand."


def _action(proposal: Proposal, finding: LineFinding) -> str:
    edit, flagged = proposal.sign.edit, proposal.sign.flagged
    if not (edit and flagged):
        return "Add an exception outside it" if finding.tool else "Add a sign against it"
    if edit.new:
        return "Reword it" if finding.kind == Flaw.IGNORED else "Correct it"
    is_this_line = (proposal.target, flagged.text) == (finding.document.path, finding.text.strip())
    return "Remove it" if is_this_line else "Or remove the other"


def cost_lines(audit: Audit, budget: SignSettings, scrub: Scrub, *, most: int | None) -> list[Line]:
    """The dearest files first, each with its dearest sections: `most` of them, or all."""
    documents = sorted(audit.documents, key=lambda d: (not d.always_loaded, -tokens(d.text)))
    lines = [line(bold("What a session pays, in tokens"))] if documents else []
    for document in documents[:most]:
        found = sections(document)
        shown = found[:most] if len(found) > 1 and (document.always_loaded or not most) else []
        size = f": {tokens(document.text):,}{_when(document)}{_over(document, budget)}"
        lines.append(line(code(document.name), size))
        for section in shown:
            tool = f", written by {section.tool}" if section.tool else ""
            title = with_code(clip(scrub(section.title), 60))
            where = dim(f" (line {section.line}{tool})")
            lines.append(line(f"{section.tokens:>7,}  ", *title, where))
        if shown and (rest := found[len(shown) :]):
            total = sum(section.tokens for section in rest)
            lines.append(line(dim(f"{total:>7,}  {count(len(rest), 'smaller section')}")))
    if most and documents[most:]:
        lines.append(line(dim(f"…and {count(len(documents) - most, 'more file')}.")))
    return lines


def _when(document: Document) -> str:
    if document.always_loaded:
        return ""
    return ", only where it applies" if document.agents else ", only for other agents"


def _over(document: Document, budget: SignSettings) -> str:
    if tokens(document.text) > budget.max_tokens:
        return f", over the budget of {budget.max_tokens:,}"
    is_long = len(document.outline.lines) > budget.max_lines
    return f", over the budget of {count(budget.max_lines, 'line')}" if is_long else ""


def audit_json(audit: Audit, scrub: Scrub) -> dict[str, object]:
    return {
        "findings": [_finding_json(finding, scrub) for finding in audit.findings],
        "files": [
            {
                "file": document.name,
                "tokens": tokens(document.text),
                "always_loaded": document.always_loaded,
                "sections": [
                    {"title": scrub(each.title), "line": each.line, "tokens": each.tokens}
                    for each in sections(document)
                ],
            }
            for document in audit.documents
        ],
    }


def _finding_json(finding: LineFinding, scrub: Scrub) -> dict[str, object]:
    other, fix = finding.other, None if finding.tool else finding.fix
    why = (finding.why, finding.failures, finding.tool and tool_text(finding.tool))
    return {
        "kind": finding.kind,
        "file": finding.document.name,
        "line": finding.line + 1,
        "text": scrub(finding.text),
        "why": scrub(" ".join(filter(None, why))),
        "fix": fix and scrub("\n".join(fix.new)),
        "other": other and {"file": other.document.name, "line": other.lines.start + 1},
        "tool": finding.tool or None,
    }
