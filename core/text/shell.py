"""Splitting a shell command line into its simple commands, in the order that they run."""

import posixpath
import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from msgspec import Struct, structs

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

MAX_COMMAND_LENGTH = 20_000  # a longer command is a file being written
MAX_PIPES = 1000  # On a broken pipeline, the parser's memory grows with the square of its length.

_SHELLS = frozenset({"sh", "bash", "zsh"})
_OPERATORS = {"&&": "&&", "||": "||", "|": "|", "|&": "|", ";": ";", "&": ";"}
_COMMANDS = frozenset({"command", "declaration_command", "unset_command"})
_SUBSTITUTIONS = frozenset({"command_substitution", "process_substitution"})
_NEEDS_PARSER = re.compile(r"[^\w ./:@%+,=*?~^-]|^\s*\w+=")
_QUOTED = re.compile(r"""\$?'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)""", re.DOTALL)
_ESCAPED = re.compile(r'\\(["\\$`])')
_ABSOLUTE = re.compile(r"[/~$]|[A-Za-z]:/")
# The parser looks characters up in C's tables for bytes, and can crash on any that is not ASCII.
# To a shell those are all parts of a word, as a dot is.
_ASCII_ONLY = bytes(range(128)) + b"." * 128


class Segment(Struct, frozen=True, gc=False):
    """One program with its arguments."""

    words: tuple[str, ...]  # without their quotes; never empty
    raw: tuple[str, ...]  # the same words, as typed
    env: tuple[str, ...] = ()  # the NAME=value words before the program
    operator: str = ";"  # the operator before it: ";", "&&", "||" or "|"
    writes: tuple[str, ...] = ()  # the files that its output is sent to
    silenced: bool = False  # stderr goes to /dev/null
    nested: bool = False  # inside `$(…)` or backticks; listed before the outer command
    subshells: tuple[int, ...] = ()  # where each one around it starts; a `cd` ends with its own

    @property
    def program(self) -> str:
        return self.words[0].rpartition("/")[2]


@lru_cache(maxsize=256)
def parse(command: str) -> tuple[Segment, ...]:
    """Flatten loops, groups and `bash -c '…'`. On a syntax error, return the parts that parse."""
    if len(command) > MAX_COMMAND_LENGTH or command.count("|") > MAX_PIPES:
        return ()
    plain = command.removesuffix(" 2>&1")
    if not _NEEDS_PARSER.search(plain):
        words = tuple(plain.split())
        return (Segment(words, words),) if words else ()
    source = command.encode(errors="replace")
    collector = _SegmentCollector(source)
    try:
        collector.visit(_parser().parse(source.translate(_ASCII_ONLY)).root_node)
    except RecursionError:
        return ()
    return tuple(collector.segments)


def resolve(path: str, folder: str) -> str:
    path = path.replace("\\", "/")
    return posixpath.normpath(path if _ABSOLUTE.match(path) else posixpath.join(folder, path))


@cache
def _parser() -> "Parser":
    # Imported on first use: most signkeeper commands never parse a shell line.
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


def _unquote(word: str) -> str:
    return _QUOTED.sub(_quoted_content, word)


def _quoted_content(quoted: re.Match[str]) -> str:
    single, double, escaped = quoted.groups()
    return _ESCAPED.sub(r"\1", double) if double else single or escaped or ""


class _SegmentCollector:
    def __init__(self, source: bytes, *, nested: bool = False) -> None:
        self.source = source
        self.segments: list[Segment] = []
        self.operator = ";"
        self.nested = nested
        self.subshells: tuple[int, ...] = ()

    def visit(self, node: "Node") -> None:
        kind = node.type
        if kind in _OPERATORS:
            self.operator = _OPERATORS[kind]
        elif kind in _COMMANDS:
            self._command(node)
        elif kind == "file_redirect":
            self._redirect(node)
        elif kind in _SUBSTITUTIONS:
            inner = _SegmentCollector(self.source, nested=True)
            inner.subshells = (*self.subshells, node.start_byte)
            for child in node.children:
                inner.visit(child)
            self.segments += inner.segments
        elif kind != "heredoc_body":
            outer = self.subshells
            self.subshells += (node.start_byte,) if kind == "subshell" else ()
            for child in node.children:
                self.visit(child)
            self.subshells = outer

    def _text(self, node: "Node") -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace")

    def _command(self, node: "Node") -> None:
        raw: list[str] = []
        env: list[str] = []
        for child in node.children:
            kind, text = child.type, self._text(child)
            if "$(" in text or "`" in text or "<(" in text:
                self.visit(child)
            if kind == "variable_assignment" and not raw:
                env.append(_unquote(text))
            elif text and not kind.endswith("_redirect"):
                raw.append(text)
        if not raw:
            return
        words = tuple(map(_unquote, raw))
        segments: tuple[Segment, ...] = (Segment(words, tuple(raw), tuple(env)),)
        around = self.subshells
        if len(words) == 3 and segments[0].program in _SHELLS and words[1] in ("-c", "-lc"):
            segments = parse(words[2]) or segments
            around += (node.start_byte,)
        if around:
            segments = tuple(structs.replace(s, subshells=around + s.subshells) for s in segments)
        first = structs.replace(segments[0], operator=self.operator, nested=self.nested)
        self.segments += (first, *segments[1:])
        self.operator = ";"

    def _redirect(self, node: "Node") -> None:
        source, arrow, target = self._text(node).partition(">")
        target = _unquote(target.lstrip(">| "))
        if not self.segments or not arrow or target.startswith("&"):
            return
        last = self.segments[-1]
        if target != "/dev/null":
            self.segments[-1] = structs.replace(last, writes=(*last.writes, target))
        elif source in ("2", "&"):
            self.segments[-1] = structs.replace(last, silenced=True)
