"""The folders whose transcripts, or whose sessions, teach nothing. Each comes with its cure."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ..agents.registry import transcript_folders
from ..agents.sessions import transcripts_under, walk
from ..config.schema import Config
from ..context import Context
from ..projects import EXCLUDED, NO_FOLDER, NOT_HERE, SHARED, UNREADABLE, followed
from ..store import transcripts


def added_folders(config: Config) -> dict[Path, int]:
    """How many transcripts are in each of `transcripts.folders` that is there."""
    folders = filter(os.path.exists, config.transcripts.more_folders)
    return {folder: len(transcripts_under([folder])) for folder in folders}


def unread_folders(config: Config) -> Iterator[str]:
    """What is wrong with the folders that transcripts are looked for in."""
    added = config.transcripts.more_folders
    for folder in added:
        if not os.path.lexists(folder):
            yield f"{folder} is not there. Mount or sync it, or correct `transcripts.folders`."
    own = (folder for folders in transcript_folders().values() for folder in folders)
    for top in dict.fromkeys([*own, *added]):
        errors: list[OSError] = []
        entries = [top]
        for parent, names in walk(top, errors.append):
            entries += (Path(parent, name) for name in names)
        for path in entries:
            if os.path.islink(path) and not os.path.exists(path):  # noqa: PTH110, PTH114
                yield f"{path} is a link to {path.readlink()}, which is missing. Mend or mount it."
        for error in errors:
            # An agent's own top folder has a check of its own.
            if isinstance(error, PermissionError) and (top in added or error.filename != str(top)):
                yield f"{error.filename} cannot be read. Give yourself access to it."


async def dead_mappings(ctx: Context) -> list[str]:
    remembered = await transcripts.checkouts(ctx.store.read)
    return [
        f"`transcripts.paths` maps {there} to {here}, which is not there. Correct it."
        for there, here in ctx.config.transcripts.paths.items()
        if not os.access(followed(here, remembered), os.X_OK)
    ]


async def skipped_sessions(ctx: Context) -> list[str]:
    """One line for each folder that sessions ran in, the busiest first."""
    skipped = [
        (origin.folder or str(path.parent), why)
        for path, why, origin in await transcripts.skipped_origins(ctx.store.read)
    ]
    missing = {folder for folder, why in skipped if why == NOT_HERE}

    def highest(folder: str) -> str:
        """One line, and one mapping, does for a missing folder and those below it."""
        above = (str(parent) for parent in reversed(Path(folder).parents))
        return next((parent for parent in above if parent in missing), folder)

    counts = Counter((highest(f) if why == NOT_HERE else f, why) for f, why in skipped)
    return [
        ctx.scrub(f"{count} transcript{'s' * (count != 1)} {_explained(folder, why)}")
        for (folder, why), count in counts.most_common()
    ]


def _explained(folder: str, why: str) -> str:
    by_hand = "run `signkeeper extract SESSION-ID --project FOLDER`"
    if why == NOT_HERE:
        mapping = f'paths = {{ {json.dumps(folder, ensure_ascii=False)} = "~/its/clone" }}'
        return (
            f"from {folder}, which is not on this machine. "
            f"To count them, add under [transcripts]: {mapping}"
        )
    return {
        NO_FOLDER: f"in {folder}, with no working folder recorded. To count one, {by_hand}.",
        UNREADABLE: f"from {folder}, which cannot be read. Give yourself access to it.",
        SHARED: f"from {folder}, which is no project. Start the agent in a project, or {by_hand}.",
        EXCLUDED: f"from {folder}, which the config excludes. To count them, change [projects].",
    }[why]
