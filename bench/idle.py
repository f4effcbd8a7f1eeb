"""Print the median seconds of a daemon's scan that finds nothing new. `run.py` starts it.

idle.py ROOT SIGNS     commits that many signs first
"""

import asyncio
import sys
import time
from pathlib import Path
from statistics import median

from signkeeper.core.config.schema import Config
from signkeeper.core.context import open_context
from signkeeper.core.jobs import scan_and_watch
from signkeeper.core.review.apply import approve_together
from signkeeper.core.review.submit import Entry, files_of, submit

SCANS = 9


async def main(root: Path, signs: int) -> None:
    async with open_context(Config()) as ctx:
        files = await files_of(ctx, root)
        entries = (Entry(solution=f"Run `tool{n} check` before a commit.") for n in range(signs))
        numbers = [(await submit(ctx, root, entry, files=files))[0].id for entry in entries]
        if numbers:
            await approve_together(ctx, numbers, by="the benchmark")
        times = []
        for _ in range(SCANS):
            start = time.perf_counter()
            await scan_and_watch(ctx)
            times.append(time.perf_counter() - start)
    print(median(times))


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]), int(sys.argv[2])))
