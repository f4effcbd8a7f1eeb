"""Turning one transcript file into notes. It blocks, so a scan runs it in a thread or a process."""

import hashlib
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
from ..domain.project import Checkout
from ..domain.session import Session
from ..extractors.contract import Extractor
from ..extractors.registry import extractors
from ..extractors.rules import Rule
from ..projects import NoProject, locate
from ..store.transcripts import IngestedFile
from ..text.redact import scrub
from ..transcripts.database import DatabaseBusy
from ..transcripts.own_calls import is_own_call
from .notes import take_notes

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
        self, config: Config, checkouts: Mapping[str, Checkout], project: Path | None
    ) -> None:
        """`checkouts` are those of earlier sessions, some of which may be gone by now.

        With a `project`, every session counts for that project, wherever it ran.
        """
        self._config, self._checkouts, self._project = config, dict(checkouts), project
        self._starting_folders: Sequence[str] = ()
        self._extractors = configured_extractors(config)
        versions = [(each.name, each.version, each.settings) for each in self._extractors]
        self._method = zlib.crc32(ascii((versions, config.projects)).encode())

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
            checkout = self._checkout(session)
        except DatabaseBusy as error:
            return replace(file, skipped=str(error), stamp="")
        except UserError as error:
            return replace(file, skipped=str(error))
        except Exception:
            log.exception("Reading %s failed", file.path)
            return replace(file, skipped="a bug in signkeeper", failed_in=os.getpid())
        notes = []
        for extractor in self._extractors:
            try:
                notes.append(take_notes(extractor, session, checkout.top))
            except Exception:
                # The notes that it took from this file before stay, and the others go on.
                log.exception("The %s extractor failed on %s", extractor.name, file.path)
                file = replace(file, failed_in=os.getpid())
        session = msgspec.structs.replace(session, steps=())
        may_shrink = deletes_on_rewind(session.agent)
        return replace(file, session=session, checkout=checkout, notes=notes, may_shrink=may_shrink)

    def remember(self, file: IngestedFile) -> None:
        if file.checkout and not self._project:
            self._checkouts[file.checkout.top] = file.checkout

    def _checkout(self, session: Session) -> Checkout:
        folder = session.cwd or self._folder_with_hash(session.cwd_hash)
        try:
            checkout = locate(folder, self._checkouts)
        except NoProject:
            if not self._project:
                raise
            # With no checkout to look at, the highest folder that a session began in is the top.
            tops = (top for top in self._starting_folders if f"{folder}/".startswith(f"{top}/"))
            return Checkout(self._project, next(tops, folder))
        if self._project:
            return Checkout(self._project, checkout.top)
        if not self._config.projects.wants(checkout.root):
            raise NoProject("its project is excluded in the config")
        return checkout

    def _folder_with_hash(self, digest: str) -> str:
        """Some transcripts record only a hash of their folder."""
        known = self._checkouts if digest else ()
        matching = (top for top in known if hashlib.sha256(top.encode()).hexdigest() == digest)
        return next(matching, "")
