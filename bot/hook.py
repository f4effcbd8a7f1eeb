"""`signkeeper guard`: the hook that an agent runs before each command or edit.

It prints a denial or nothing, and exits with 0 whatever happens: an agent takes some other
statuses for a denial. It must be quick, so it imports the rest only for a call that needs it.
"""

import _signal  # type: ignore[import-not-found]  # `signal` is slow to import
import os
import sys
import time

from ..core.guards.index import INDEX, MISSED, MISSED_SECONDS, load_json, may_concern

GIVE_UP_SECONDS = 3  # sooner than the agent would


def main() -> None:
    _signal.signal(_signal.SIGALRM, _give_up)
    _signal.alarm(GIVE_UP_SECONDS)
    try:
        print(answer(sys.stdin.buffer.read()), end="", flush=True)
    except BaseException as error:
        print(f"signkeeper guard let the call through: {error!r}", file=sys.stderr, flush=True)
        _give_up()
    finally:
        os._exit(0)


def _give_up(*_: object) -> None:
    try:
        count_a_miss()
    finally:
        os._exit(0)


def count_a_miss() -> None:
    """For `doctor` to report."""
    with open(f"{state_folder()}/{MISSED}", "ab") as file:
        if time.time() - os.fstat(file.fileno()).st_mtime > MISSED_SECONDS:
            file.truncate(0)
        file.write(b".")


def answer(data: bytes) -> str:
    folder = state_folder()
    try:
        with open(f"{folder}/{INDEX}", "rb") as file:
            index = load_json(file.read())
    except FileNotFoundError:
        return ""
    if not (index and may_concern(index, event := load_json(data))):
        return ""

    import json
    from pathlib import Path

    from ..core.guards.decide import decide

    denial = decide(event, Path(folder))
    return f"{json.dumps(denial)}\n" if denial else ""


def state_folder() -> str:
    """As `core.config.locations` finds it, without the slow imports where that is easy."""
    if home := os.environ.get("SIGNKEEPER_HOME"):
        return os.path.expanduser(home)
    if sys.platform == "linux" and "XDG_DATA_HOME" not in os.environ:
        return os.path.expanduser("~/.local/share/signkeeper")
    from ..core.config import locations

    return str(locations.state_folder())
