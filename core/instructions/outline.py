"""The structure of a Markdown file by line number: its headings, and the parts not to edit."""

import re
from dataclasses import dataclass
from functools import lru_cache

from markdown_it import MarkdownIt
from markdown_it.token import Token

BOM = "\ufeff"
# The comments that signkeeper writes, called marks.
# Above each sign. `+2` means that its solution has two more lines after the first.
SIGN_MARK = re.compile(r"<!-- sign:(?P<id>[\w-]+)(?: \+(?P<more>\d{1,6}))? -->\s*$")
HEADING_MARK = "<!-- signs -->"  # We created the heading below. It is removed with its last sign.
# Separates a sign from the text after it. As the last line: the file had no final newline.
END_MARK = "<!-- signs:end -->"
TIGHT_END_MARK = "<!-- /signs -->"  # The same in the first release, with no blank line above it.
END_MARKS = (END_MARK, TIGHT_END_MARK)
FILE_MARK = "<!-- signs:file -->"  # We created the file. It is deleted with its last sign.

_PARSER = MarkdownIt("commonmark").disable("inline")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_FRONT_MATTER_ENDS = {"---": ("---", "..."), "+++": ("+++",)}
_DELIMITER = re.compile(
    r" {0,3}(?:<!--(?P<comment>.*?)-->|<(?P<tag>/?[\w-]+)(?: [^<>]*)?>\s*$"
    r"|#+ (?P<heading>(?:BEGIN|START|END)\b.*))"
)
_OPENING_WORDS = {"begin", "start"}


@dataclass(frozen=True)
class Heading:
    level: int
    title: str
    top: int  # Its first line, or that of our mark above it.
    body: int  # The line after it.
    ours: bool  # signkeeper created it.


@dataclass(frozen=True)
class Outline:
    bom: str
    raw: tuple[str, ...]  # Lines with their ends.
    lines: tuple[str, ...]  # The same, without.
    headings: tuple[Heading, ...]
    items: tuple[range, ...]  # The outermost bullets.
    bullet: str  # The character that starts its first bullet.
    fenced: frozenset[int]  # The lines in code fences.
    managed: tuple[range, ...]  # Blocks that other tools rewrite.
    front_matter: int  # The number of lines that it takes.
    end: int  # The end of the file, or the start of a fence or comment that is never closed.

    def is_blank(self, line: int) -> bool:
        return not self.lines[line].strip(" \t")

    def is_editable(self, line: int) -> bool:
        """Whether a line is outside other tools' blocks and any block that is never closed."""
        return line < self.end and not any(line in block for block in self.managed)

    def next_text(self, line: int) -> int:
        """The first line from `line` on that is not blank, or the number of lines."""
        while line < len(self.lines) and self.is_blank(line):
            line += 1
        return line

    def previous_text(self, line: int) -> int:
        """The last line before `line` that is not blank, or -1."""
        line -= 1
        while line >= 0 and self.is_blank(line):
            line -= 1
        return line

    def section(self, heading: Heading, *, subsections: bool = True) -> range:
        """The lines under a heading, up to the next heading or the first line not to be edited."""
        deepest = heading.level if subsections else 6
        stops = [other.top for other in self.headings if other.level <= deepest]
        stops += [block.start for block in self.managed]
        stops += [self.end, len(self.lines)]
        return range(heading.body, min(stop for stop in stops if stop >= heading.body))

    def above(self, line: int, *, level: int = 6) -> Heading | None:
        """The nearest heading above a line, ignoring headings deeper than `level`."""
        earlier = (heading for heading in reversed(self.headings) if heading.body <= line)
        return next((heading for heading in earlier if heading.level <= level), None)


@lru_cache(maxsize=8)
def outline(text: str) -> Outline:
    bom = BOM if text.startswith(BOM) else ""
    raw = tuple(_LINE.findall(text.removeprefix(bom)))
    lines = tuple(line.rstrip("\r\n") for line in raw)
    skipped = _front_matter_length(lines)
    markdown = [""] * skipped + list(lines[skipped:])
    # An extra heading at the end reveals an unclosed block, which would swallow it.
    tokens = _PARSER.parse("\n".join([*markdown, "", "# probe", ""]))
    blocks = [token for token in tokens if token.level == 0 and token.map]
    end = min(len(lines), _span(blocks[-1]).start, *_unclosed_comments(blocks))
    fences = [_span(token) for token in tokens if token.type == "fence"]
    fenced = frozenset(line for fence in fences if fence.stop <= len(lines) for line in fence)
    return Outline(
        bom=bom,
        raw=raw,
        lines=lines,
        headings=tuple(_headings(tokens, lines)),
        items=tuple(_span(token) for token in tokens if _is_outer_bullet(token)),
        bullet=next((token.markup for token in tokens if token.type == "bullet_list_open"), "-"),
        fenced=fenced,
        managed=tuple(_whole_blocks(pair, blocks) for pair in _delimited(markdown, fenced)),
        front_matter=skipped,
        end=end,
    )


def _span(token: Token) -> range:
    return range(*token.map) if token.map else range(0)


def _is_outer_bullet(token: Token) -> bool:
    return token.type == "list_item_open" and token.level == 1 and token.markup in "-*+"


def _front_matter_length(lines: tuple[str, ...]) -> int:
    ends = _FRONT_MATTER_ENDS.get(lines[0].rstrip(), ()) if lines else ()
    closing = (number for number, line in enumerate(lines) if number and line.rstrip() in ends)
    return next(closing, -1) + 1


def _unclosed_comments(blocks: list[Token]) -> list[int]:
    html = (block for block in blocks if block.type == "html_block")
    return [
        _span(block).start
        for block in html
        if block.content.rfind("<!--") > block.content.rfind("-->")
    ]


def _headings(tokens: list[Token], lines: tuple[str, ...]) -> list[Heading]:
    headings = []
    for number, token in enumerate(tokens):
        span = _span(token)
        if token.type != "heading_open" or token.level or span.stop > len(lines):
            continue
        # The first release put no blank line between a mark and its heading.
        above = max(0, span.start - 1)
        if above and not lines[above].strip():
            above -= 1
        ours = lines[above].rstrip() == HEADING_MARK
        marked = ours or (token.tag == "h3" and SIGN_MARK.match(lines[above]))
        top = above if marked else span.start
        headings.append(
            Heading(int(token.tag[1]), tokens[number + 1].content, top, span.stop, ours)
        )
    return headings


def _delimited(lines: list[str], fenced: frozenset[int]) -> list[range]:
    """The lines from `<!-- x:start -->` to `<!-- x:end -->`, from `<x>` to `</x>`, and so on."""
    pairs = []
    openers: dict[str, int] = {}
    for number, line in enumerate(lines):
        found = _DELIMITER.match(line)
        if not found or number in fenced or is_our_mark(line):
            continue
        label = (found["comment"] or found["tag"] or found["heading"] or "").strip().lower()
        words = re.findall(r"[^\W_]+", label)
        names = [word for word in words if word not in {*_OPENING_WORDS, "end", "of"}]
        name = names[0] if names else ""
        if _OPENING_WORDS.isdisjoint(words) and (label.startswith("/") or "end" in words):
            # One tool's blocks may nest, so the opener is kept for a later end too.
            start = openers.get(name, openers.get("") if "end" in words else None)
            if start is not None:
                pairs.append(range(start, number + 1))
        elif words and (name not in openers or _is_closed(openers[name], pairs)):
            openers[name] = number
    return pairs


def _is_closed(opener: int, pairs: list[range]) -> bool:
    return any(pair.start == opener for pair in reversed(pairs))


def is_our_mark(line: str) -> bool:
    return line.rstrip() in (HEADING_MARK, *END_MARKS, FILE_MARK) or bool(SIGN_MARK.match(line))


def _whole_blocks(lines: range, blocks: list[Token]) -> range:
    """Extend a range up to the start of its list or paragraph, so that no insertion splits it."""
    around = (span for span in map(_span, blocks) if lines.start in span)
    return range(next(around, lines).start, lines.stop)
