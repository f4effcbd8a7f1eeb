"""Turning one transcript file into notes. It blocks, so a scan runs it in a thread or a process."""

import logging
import os
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from ..agents.registry import deletes_on_rewind
from ..agents.sessions import read, starting_folder, transcript_stamps
from ..config.schema import Config
from ..domain.errors import UserError
from ..domain.project import Checkout, Origin
from ..domain.session import Session
from ..extractors.contract import Extractor
from ..extractors.registry import extractors
from ..extractors.rules import Rule
from ..named_folders import NamedFolders
from ..projects import EXCLUDED, NoProject
from ..store.transcripts import IngestedFile, Part
from ..text.redact import scrub
from ..transcripts.database import DatabaseBusy
from ..transcripts.own_calls import is_own_call
from .locator import Locator, origin_of
from .notes import memo_of, take_notes
from .visits import split

log = logging.getLogger(__name__)


def configured_extractors(config: Config) -> tuple[Extractor[Any], ...]:
    rules = []
    for rule in config.rules:
        shown = ("name", "fix")
        scrubbed = {name: scrub(getattr(rule, name), config.secrets) for name in shown}
        rules.append(Rule(**rule.model_dump() | scrubbed))
    return extractors(rules)


class Ingester:
    def __init__(
        self, config: Config, named: NamedFolders, locator: Locator, project: Path | None
    ) -> None:
        """With a `project`, every session counts for that project, wherever it ran."""
        self._config, self._locator, self._project = config, locator, project
        self._named = named
        self._starting_folders: Sequence[str] = ()
        self._extractors = configured_extractors(config)
        versions = [(each.name, each.version, each.settings) for each in self._extractors]
        self._method = zlib.crc32(
            ascii((versions, config.projects, config.transcripts.paths)).encode()
        )

    def changed(self, files: Iterable[Path], stamps: Mapping[str, str]) -> list[IngestedFile]:
        """The files whose stamp differs from the stored one."""
        unread = []
        for path, current in transcript_stamps(files).items():
            stamp = f"{current.size}:{current.modified}{current.detail}:{self._method}"
            if stamps.get(str(path)) != stamp:
                unread.append(IngestedFile(path, current.size, stamp))
        if self._project:
            folders = {starting_folder(file.path) for file in unread} - {""}
            self._starting_folders = sorted(folders, key=len)
        return unread

    def ingest(self, file: IngestedFile) -> IngestedFile:
        """Never raises: a file that cannot be used comes back with the reason."""
        try:
            session = read(file.path, self._config.secrets)
            if session is None:
                return replace(file, skipped="it holds no session")
            if is_own_call(session):
                return replace(file, skipped="it is our own call to a model")
            try:
                placed = self._placed(session)
            except NoProject as reason:
                return replace(file, skipped=str(reason), origin=origin_of(session))
        except DatabaseBusy as error:
            return replace(file, skipped=str(error), stamp="")
        except UserError as error:
            return replace(file, skipped=str(error))
        except Exception:
            log.exception("Reading %s failed", file.path)
            return replace(file, skipped="a bug in signkeeper", failed_in=os.getpid())
        parts = []
        for checkout, there in placed:
            notes = []
            for extractor in self._extractors:
                try:
                    notes.append(take_notes(extractor, there, checkout.top))
                except Exception:
                    # The notes that it took from this file before stay, and the others go on.
                    log.exception("The %s extractor failed on %s", extractor.name, file.path)
                    file = replace(file, failed_in=os.getpid())
            parts.append(Part(checkout, notes))
        session = msgspec.structs.replace(session, steps=(), remote="")
        memo = memo_of([notes for part in parts for notes in part.notes])
        may_shrink = deletes_on_rewind(session.agent)
        return replace(file, session=session, parts=parts, may_shrink=may_shrink, memo=memo)

    def remember(self, file: IngestedFile) -> None:
        for part in () if self._project else file.parts:
            self._locator.remember(part.checkout)

    def _placed(self, session: Session) -> list[tuple[Checkout, Session]]:
        """The session's steps in each wanted project. Raises `NoProject` if there are none."""
        origin = origin_of(session)
        if self._project:
            return [(Checkout(self._project, self._top(origin), inferred=True), session)]
        try:
            placed = split(session, self._locator.start(origin), self._locator)
        except NoProject:
            if not (placed := split(session, None, self._locator)):
                raise
        if placed := [part for part in placed if self._wants(part[0].root)]:
            return placed
        raise NoProject(EXCLUDED)

    def _wants(self, root: Path) -> bool:
        return self._config.projects.wants(root, self._named.of(root))

    def _top(self, origin: Origin) -> str:
        folder = self._locator.folder(origin)
        try:
            return self._locator.checkout(folder).top
        except NoProject:
            # With no checkout to look at, the highest folder that a session began in is the top.
            tops = (top for top in self._starting_folders if f"{folder}/".startswith(f"{top}/"))
            return next(tops, folder)
