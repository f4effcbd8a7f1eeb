"""Feed one project's history to the editor a week at a time, and compare with reading it at once.

    python trials/weekly.py FOLDER

It asks the model in your config, and stores nothing. Two lessons count as the same if their
evidence says so. Read the cards that it lists: no fact may be on two of them.
"""

import asyncio
import sys
from collections import defaultdict
from datetime import datetime
from functools import partial
from pathlib import Path

from signkeeper.core.agents.sessions import find_transcripts
from signkeeper.core.config.file import load_config
from signkeeper.core.config.schema import Config
from signkeeper.core.context import Context
from signkeeper.core.learn.editing import Editor
from signkeeper.core.learn.preview import preview
from signkeeper.core.learn.scan import scan
from signkeeper.core.review.verdicts import waiting
from signkeeper.core.store import lessons, spending
from signkeeper.core.store.database import open_memory_store
from signkeeper.core.store.transcripts import IngestedFile

Week = list[tuple[datetime, Path]]


async def weeks_of(folder: Path) -> list[Week]:
    weeks: dict[tuple[int, int], Week] = defaultdict(list)

    def add(file: IngestedFile) -> None:
        if file.session:
            weeks[file.session.ended.isocalendar()[:2]].append((file.session.ended, file.path))

    async with open_memory_store() as store:
        ctx = Context(store, Config(), datetime.now().astimezone, folder, reads_checkouts=False)
        await scan(ctx, find_transcripts(folder), project=folder, on_file=add)
    return [sorted(weeks[week]) for week in sorted(weeks)]


async def week_by_week(folder: Path, config: Config) -> dict[str, set[str]]:
    """The rules that it ends with, each with the refs of its evidence."""
    assert config.model, "The config has no [model] table."
    weeks, sent = await weeks_of(folder), set()
    async with open_memory_store() as store:
        now = weeks[0][-1][0]
        ctx = Context(store, config, lambda: now, folder, reads_checkouts=False)
        editor = Editor(ctx, config.model, partial(scan, ctx, []))
        for number, week in enumerate(weeks, 1):
            now = week[-1][0]
            await scan(ctx, [path for _, path in week], project=folder)
            assert not (await editor.read_all()).unanswered, "A call went unanswered."
            for proposal in await waiting(ctx):
                if proposal.due_at and proposal.id not in sent:
                    sent.add(proposal.id)
                    print(f"Week {number}, card #{proposal.id}: {proposal.sign.solution}")
        print(f"{len(weeks)} weeks took {(await spending.get(store.read, now)).total:,} tokens.")
        return {
            proposal.sign.solution: {
                seen.ref for seen in await lessons.evidence(store.read, proposal.lesson)
            }
            for proposal in await waiting(ctx)
        }


async def main(folder: Path) -> None:
    config = Config(model=load_config().model)
    weekly, at_once = await week_by_week(folder, config), await preview(folder, config)
    assert not at_once.unanswered, "A call went unanswered."
    kept = 0
    for lesson in at_once.lessons:
        refs = {seen.ref for seen in lesson.evidence}
        twins = [rule for rule, theirs in weekly.items() if refs & theirs]
        kept += bool(twins)
        print(f"\nAt once: {lesson.proposal.sign.solution}")
        print(*(f"Weekly:  {rule}" for rule in twins or ["(missed)"]), sep="\n")
    print(f"\n{kept} of {len(at_once.lessons)} lessons share evidence with a weekly one.")


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
