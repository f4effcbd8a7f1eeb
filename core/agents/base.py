"""What signkeeper needs to know about a coding agent.

To add one, write `core/agents/NAME.py` with a subclass of `Agent`, end it with
`AGENT = TheSubclass()`, and add NAME to the list in `registry.py`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from ..domain.session import Action, AgentId, Session
from ..transcripts.steps import ToolTable, TranscriptClock
from .loading import WorkingFolder


@dataclass(frozen=True)
class TranscriptFile:
    """An open transcript, with what is needed to turn its lines into steps."""

    path: Path
    lines: Iterable[bytes]
    clock: TranscriptClock
    tools: ToolTable


class SizeProblem(NamedTuple):
    problem: str  # Follows the file's name: "AGENTS.md is cut off by…".
    cure: str


class TranscriptReader(ABC):
    """Reads one format of transcript."""

    id: ClassVar[AgentId]  # Stored in the database and shown in JSON, so it never changes.

    @abstractmethod
    def recognises(self, record: dict[str, Any]) -> bool:
        """Whether this record, from near the start of a file, shows the file to be this format."""

    @abstractmethod
    def read(self, transcript: TranscriptFile) -> Session: ...

    @abstractmethod
    def starting_folder(self, path: Path, lines: Iterable[bytes]) -> str:
        """The folder that the session started in, or "". Reads as few lines as it can."""


class Agent(TranscriptReader):
    """A coding agent: where its transcripts are, and which instruction files it loads."""

    name: ClassVar[str]  # As people know it.
    variables: ClassVar[tuple[str, ...]]  # The environment variables that move its folders.
    tools: ClassVar[Mapping[Action, str]]  # The names of its tools, separated by spaces.
    default_file: ClassVar[str]  # Its instruction file, unless its settings name another.
    personal_file: ClassVar[str] = ""  # An instruction file that is never committed.
    rules_folder: ClassVar[str] = ""  # A folder of the project, whose Markdown files hold rules.
    # False if it loads a subfolder's instruction file only when it is started in that folder.
    loads_subfolder_files: ClassVar[bool] = True

    # Transcripts

    @abstractmethod
    def transcript_folders(self) -> list[Path]:
        """Where it keeps its transcripts, whether or not the folders exist."""

    def extra_transcript_names(self, folder: str, names: set[str]) -> Iterable[str]:
        """Which of a folder's file names (in lower case) may be transcripts, besides `*.jsonl`."""
        return ()

    @abstractmethod
    def find_session(
        self, session_id: str, files: list[Path], id_of: Callable[[Path], str]
    ) -> list[Path]:
        """Among its transcripts, the session's own file and then those of its subagents.

        `id_of` reads a whole file to get its session's id, so narrow the files by name first.
        """

    # Instruction files

    def preferred_file(self, root: Path) -> str:
        """The name of the instruction file to create for it in this project."""
        return self.default_file

    @abstractmethod
    def file_names(self, root: Path) -> list[str]:
        """Every instruction file that it looks for in a folder, relative to that folder."""

    @abstractmethod
    def global_file(self) -> Path:
        """The user's instruction file, which it loads in every project."""

    @abstractmethod
    def loaded_files(self, working: WorkingFolder) -> list[Path]:
        """The project's instruction files that it loads in that folder, the root's first."""

    def rule_files(self, working: WorkingFolder) -> list[Path]:
        """The files in its `rules_folder`. A sign goes to one only if a person names it."""
        return working.markdown_under(self.rules_folder) if self.rules_folder else []

    def file_hidden_by(self, path: Path, project_files: Callable[[], list[Path]]) -> Path | None:
        """A file that it loads today, and would stop loading if `path` were created."""
        return None

    def size_problem(self, root: Path, path: Path, text: str) -> SizeProblem | None:
        """If `path` began with `text`, why it would stop reading before the end of that text."""
        return None
