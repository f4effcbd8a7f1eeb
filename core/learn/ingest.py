"""Turning transcript files into notes for the store. It blocks, so a scan runs it in a thread."""

import hashlib
import logging
import os
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from ..agents.sessions import read
from ..config.schema import Config
from ..domain.errors import UserError
from ..domain.project import Checkout
from ..domain.session import Session
from ..extractors.contract import Extractor
from ..extractors.registry import extractors
from ..extractors.rules import Rule
from ..projects import NoProject, locate
from ..store.transcripts import FAULTY, IngestedFile
from ..transcripts.own_calls import is_own_call
from . import pipeline

log = logging.getLogger(__name__)


def configured_extractors(config: Config) -> tuple[Extractor[Any], ...]:
    return extractors([Rule(**rule.model_dump()) for rule in config.rules])


def _faulty(stamp: str) -> str:
    """Only this process leaves the file alone; the next may be a repaired signkeeper."""
    return f"{stamp}{FAULTY}{os.getpid()}"


class Ingester:
    def __init__(
        self, config: Config, places: Mapping[str, Checkout], project: Path | None
    ) -> None:
        """With a `project`, every session counts for it, wherever it ran."""
        self._config, self._places, self._project = config, dict(places), project
        self._extractors = configured_extractors(config)
        if config.model:
            from ..model import excerpts

            self._extractors += (excerpts.extractor(config.secrets),)
        method = ([(one.name, one.version) for one in self._extractors], config.projects)
        self._method = zlib.crc32(repr(method).encode())

    def changed(self, files: Iterable[Path], stamps: Mapping[str, str]) -> list[IngestedFile]:
        """The files that need reading, found without opening any."""
        unread = []
        for path in files:
            try:
                stat = path.stat()
            except OSError:
                continue  # deleted since it was listed
            stamp = f"{stat.st_size}:{stat.st_mtime_ns}:{self._method}"
            if stamps.get(str(path)) not in (stamp, _faulty(stamp)):
                unread.append(IngestedFile(path, stat.st_size, stamp))
        return unread

    def read(self, file: IngestedFile) -> IngestedFile:
        stamp = file.stamp

        def on_fault(part: str, fault: Exception) -> None:
            """The file's earlier notes stand."""
            nonlocal stamp
            stamp = _faulty(file.stamp)
            log.error("Reading %s failed in %s", file.path, part, exc_info=fault)

        try:
            session = read(file.path)
            if session is None:
                return IngestedFile(file.path, file.size, file.stamp, "it holds no session")
            if is_own_call(session):
                return IngestedFile(
                    file.path, file.size, file.stamp, "it is our own call to a model"
                )
            place = self._place(session)
            notes = pipeline.encoded_notes(session, place.checkout, self._extractors, on_fault)
        except UserError as error:
            return IngestedFile(file.path, file.size, file.stamp, str(error))
        except Exception as fault:
            on_fault("the reader", fault)
            return IngestedFile(file.path, file.size, stamp, "a fault in signkeeper")
        return IngestedFile(
            file.path,
            file.size,
            stamp,
            session=msgspec.structs.replace(session, steps=()),
            place=place,
            notes=notes,
        )

    def _place(self, session: Session) -> Checkout:
        folder = session.cwd or self._unhashed(session.cwd_hash)
        try:
            place = locate(folder, self._places)
        except NoProject:
            if not self._project:
                raise
            place = Checkout(self._project, folder)
        if self._project:
            return Checkout(self._project, place.checkout)
        if not self._config.projects.wants(place.root):
            raise NoProject("its project is excluded in the config")
        self._places[place.checkout] = place
        return place

    def _unhashed(self, digest: str) -> str:
        """An older Gemini CLI records only a hash of its folder."""
        known = self._places if digest else ()
        matching = (top for top in known if hashlib.sha256(top.encode()).hexdigest() == digest)
        return next(matching, "")
