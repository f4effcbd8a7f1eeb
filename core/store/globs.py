"""File patterns and paths in a form that SQLite's GLOB can match against each other."""

import re


def globs(pattern: str) -> tuple[str, str]:
    """Two globs that match at any depth. The second takes brackets as text, as in `app/[id]`."""
    relative = re.sub(r"^(?:\.?/|\*\*/)+", "", pattern.replace("\\", "/"))
    # In GLOB a single star crosses slashes.
    glob = "*/" + relative.replace("**/", "*")
    return glob, glob.replace("[", "[[]")
