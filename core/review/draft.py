"""Drafting the sign for a lesson, and looking up what the instruction files say already."""

import hashlib
from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

import msgspec

from ..audit.documents import read_documents
from ..audit.passages import Document
from ..config.schema import SignSettings
from ..context import Context
from ..domain.duplicates import RuleIndex
from ..domain.finding import Finding, Kind
from ..domain.lesson import Evidence
from ..domain.project import Project
from ..domain.session import AgentId
from ..domain.sign import Layout, Sign
from ..instructions import editor, targets
from ..instructions.signs import read_signs, render
from ..instructions.targets import Target
from ..store import transcripts

LANGUAGES = {"ts": "typescript", "tsx": "typescript", "js": "javascript", "py": "python"}


def sign_id(*parts: str) -> str:
    """A hash of the lesson's key, so that teammates who approve it write the same marker."""
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:6]


def origin(finding: Finding, evidence: Sequence[Evidence]) -> str:
    failures = [seen for seen in evidence if seen.failed]
    sessions = len({seen.session for seen in failures})
    verb = "said" if finding.kind == Kind.DECISION else "seen"
    return f"{verb} in {sessions} session{'s' * (sessions != 1)}, {failures[-1].at.date()}"


def failing_agent(evidence: Sequence[Evidence]) -> AgentId | None:
    """The agent that most of the failing sessions were with."""
    agents = sorted({seen.session: seen.agent for seen in evidence if seen.failed}.values())
    middle = agents[len(agents) // 2]  # No other can have more than half.
    return middle if 2 * agents.count(middle) > len(agents) else None


def draft(finding: Finding, source: str, settings: SignSettings) -> Sign:
    """`source` is the text of the sign's Origin line."""
    sections = {name.casefold(): heading for name, heading in settings.sections.items()}
    endings = [pattern.rpartition(".")[2] for pattern in finding.file_patterns]
    languages = [LANGUAGES.get(ending, ending) for ending in endings]
    names = (finding.category, *finding.tags, *endings, *languages, finding.kind)
    heading = next((sections[name.casefold()] for name in names if name.casefold() in sections), "")
    return Sign(
        id=sign_id(finding.key),
        title=finding.title,
        problem=finding.problem,
        solution=finding.rule,
        origin=source,
        layout=Layout.BULLET if heading else Layout(settings.layout),
        heading=heading,
    )


def _as_logged(learning: Sign) -> tuple[str, str]:
    """What identifies a learning: all of its text but the date and the tags."""
    return learning.learning, render(msgspec.structs.replace(learning, date="", tags=()))


class InstructionFiles:
    """A project's instruction files, each read once. Use it in a thread."""

    def __init__(self, root: Path, agents: Collection[AgentId], settings: SignSettings) -> None:
        self.root, self.agents, self._settings = root, agents, settings
        self._targets: dict[tuple[str, AgentId | None], Target] = {}
        self._own_files: dict[AgentId | None, Target] = {}
        self._said: dict[Path, RuleIndex] = {}
        self._logs: dict[Path, set[tuple[str, str]]] = {}

    @classmethod
    async def of(cls, ctx: Context, project: Project) -> Self:
        agents = await transcripts.agents(ctx.store.read, project)
        return cls(project.root, agents, ctx.signs_for(project.root))

    def target_for(self, finding: Finding, needed_by: AgentId | None) -> Target:
        """The file for a lesson from transcripts."""
        if not (finding.personal and self._settings.personal == "global"):
            return self.target(finding.folder, needed_by)
        if needed_by not in self._own_files:
            self._own_files[needed_by] = targets.own_file(self.root, self.agents, needed_by)
        return self._own_files[needed_by]

    def target(self, folder: str, needed_by: AgentId | None = None) -> Target:
        """The file for a new sign. If none reaches every agent, one that reaches `needed_by`."""
        if self._named:
            return self._named
        if (folder, needed_by) not in self._targets:
            target = targets.choose(self.root, folder, self.agents, needed_by)
            self._targets[folder, needed_by] = target
        return self._targets[folder, needed_by]

    def choices(self, folder: str) -> list[Target]:
        """Every file that a reviewer might pick, starting with the usual one."""
        others = targets.alternatives(self.root, folder, self.agents)
        return list(dict.fromkeys([self._named, *others] if self._named else others))

    def said(self, target: Path) -> RuleIndex:
        if target not in self._said:
            files = (target, *self._global_files)
            self._said[target] = RuleIndex(
                "\n".join(targets.loaded_text(self.root, f) for f in files)
            )
        return self._said[target]

    def project_text(self) -> str:
        """What the project's own files say. The user's files for every project are left out."""
        return targets.loaded_text(self.root, self.target("").path) if self.root.is_dir() else ""

    def has_rule(self, sign: Sign, target: Path) -> bool:
        said = self.said(target)
        marked = sign.id in said.text and editor.has_sign(said.text, sign.id)
        if sign.layout == Layout.LEARNING:
            return marked or _as_logged(sign) in self._logged(target)
        return marked or said.covers(sign.solution)

    def _logged(self, target: Path) -> set[tuple[str, str]]:
        if target not in self._logs:
            self._logs[target] = set(map(_as_logged, read_signs(self.said(target).text)))
        return self._logs[target]

    @cached_property
    def documents(self) -> list[Document]:
        return read_documents(Project(0, self.root), self.agents)[0]

    @cached_property
    def _named(self) -> Target | None:
        """The file that the config names. If it cannot take a sign, the card says why."""
        name = self._settings.file
        return targets.describe(self.root, Path(name), self.agents) if name else None

    @cached_property
    def _global_files(self) -> list[Path]:
        return targets.global_files(self.root, self.agents)
