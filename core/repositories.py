"""Keeping each project with its repository, as folders are moved, cloned, deleted and reused.

1. Look at each clone. git is run only for one whose stamp has changed.
2. Merge the projects that are the same repository.
3. In a project with several clones, choose the one that gets new signs.
"""

import asyncio
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .context import Context
from .domain.project import Clone, CloneState
from .guards.decide import write_index
from .instructions import repository
from .projects import shared_folders
from .store import clones, guards, regrouping, transcripts
from .store.database import Db

MOST_SEARCHED = 5000  # folders, for one that has moved


@dataclass(frozen=True)
class _Look:
    """What is at a clone's path now."""

    clone: Clone
    exists: bool = False
    moved_to: Path | None = None
    identity: str = ""
    fingerprint: str = ""
    stamp: str = ""
    worktrees: tuple[Path, ...] = ()
    main: Path | None = None  # its main checkout, if that is another folder


async def follow_repositories(ctx: Context, here: Path | None = None) -> bool:
    """Whether anything changed. `here` is a clone that is added if its project is known."""
    if not ctx.reads_checkouts:
        return False
    changed = False
    # A look can add a clone, which the next one looks at.
    for _ in range(3):
        known = await clones.all_clones(ctx.store.read)
        if not (looks := await asyncio.to_thread(_look_at_all, known)):
            break
        async with ctx.store.transaction() as db:
            if await clones.all_clones(db) == known:  # If not, another process has just looked.
                for look in looks:
                    await _record(db, look)
        changed = True
    if here and await _add_if_known(ctx, here):
        return await follow_repositories(ctx)
    if changed:
        await _merge_twins(ctx)
    await ctx.named.remember(ctx.store, ctx.config)
    changed |= await _choose_roots(ctx)
    if changed:
        async with ctx.store.transaction() as db:
            if active := await guards.active(db):
                write_index(ctx.folder, active)
    return changed


def _look_at_all(known: Sequence[Clone]) -> list[_Look]:
    looks = (_look(clone, known) for clone in known if clone.state != CloneState.REPLACED)
    return [look for look in looks if look]


def _look(clone: Clone, known: Sequence[Clone]) -> _Look | None:
    """None if nothing has changed."""
    path = clone.path
    exists = os.path.isdir(path)  # noqa: PTH112  # `Path.is_dir` raises without permission.
    if (exists and _stamp(path, clone.identity) == clone.stamp) or not (
        exists or clone.state == CloneState.HERE
    ):
        return None
    fingerprint = repository.fingerprint(path)
    has_left = clone.state == CloneState.HERE and clone.fingerprint not in ("", fingerprint)
    if has_left and (moved_to := _search(clone, known)):
        return _Look(clone, exists, moved_to)
    if not exists:
        return _Look(clone)
    # Stamped first, so that a change while git runs is seen at the next look.
    stamp, identity = _stamp(path, clone.identity), repository.identity(path)
    if _is_remote(identity) != _is_remote(clone.identity):
        stamp = _stamp(path, identity)
    main, trees = repository.main_checkout(path), tuple(repository.worktrees(path))
    return _Look(
        clone, True, None, identity, fingerprint, stamp, trees, main if main != path else None
    )


def _is_remote(identity: str) -> bool:
    return "/" in identity


def _stamp(path: Path, identity: str) -> str:
    return repository.stamp(path, with_commits=not _is_remote(identity))


def _search(clone: Clone, known: Sequence[Clone]) -> Path | None:
    """Where a clone has moved to, if that is near. Else a session or a command there shows it."""
    for _, folder in zip(range(MOST_SEARCHED), _nearby(clone.path, known), strict=False):
        if repository.fingerprint(folder) == clone.fingerprint:
            main = repository.main_checkout(folder)
            return main if main != clone.path and main.is_dir() else None
    return None


def _nearby(path: Path, known: Sequence[Clone]) -> Iterator[Path]:
    """Beside it, under a renamed parent, beside the other projects, and one level down."""
    parent = next(folder for folder in path.parents if os.access(folder, os.F_OK))
    beside, rest = _subfolders(parent), path.relative_to(parent).parts[1:]
    yield from beside
    yield from (folder.joinpath(*rest) for folder in beside if rest)
    for home in dict.fromkeys(other.path.parent for other in known):
        yield from _subfolders(home) if home != parent else ()
    # On macOS, to list a folder such as ~/Documents is to ask the user for permission.
    for folder in beside if parent not in shared_folders() else ():
        yield from _subfolders(folder)


def _subfolders(folder: Path) -> list[Path]:
    """Not the hidden ones, such as the trash."""
    with suppress(OSError), os.scandir(folder) as entries:
        visible = (entry for entry in entries if not entry.name.startswith("."))
        return [Path(entry) for entry in visible if entry.is_dir(follow_symlinks=False)]
    return []


async def _record(db: Db, look: _Look) -> None:
    path = look.clone.path
    # An earlier look of this round may have changed its project.
    siblings = await clones.all_clones(db, look.clone.project)
    clone = next(each for each in siblings if each.path == path)
    others = [each for each in siblings if each.state == CloneState.HERE and each != clone]
    if look.moved_to:
        await _record_move(db, clone, look.moved_to, is_replaced=look.exists)
        return
    if not look.exists:
        await clones.update(db, clone, state=CloneState.GONE, stamp="")
        return
    is_same_clone = clone.fingerprint in ("", look.fingerprint) and clone.state == CloneState.HERE
    is_same_clone |= clone.fingerprint == look.fingerprint != ""
    if clone.identity and not look.identity and not is_same_clone:
        # Its `.git` is gone, or a new one has no commit yet. It stays until there is a better one.
        await clones.update(db, clone, state=CloneState.HERE, stamp=look.stamp)
        return
    if look.identity not in ("", clone.identity):
        if clone.identity and not is_same_clone:
            await _record_replacement(db, clone)
            return
        apart = [each for each in others if each.fingerprint not in ("", look.fingerprint)]
        if clone.identity and apart:  # One clone was given another remote.
            if siblings[0] == clone:
                await clones.set_root(db, clone.project, apart[0].path)
            await regrouping.part(db, clone, look.identity)
            return
        await db.update("projects", clone.project, {"identity": look.identity})
    await clones.update(
        db, clone, state=CloneState.HERE, fingerprint=look.fingerprint, stamp=look.stamp
    )
    await clones.remember_worktrees(db, clone.project, look.worktrees)
    if look.main:
        await transcripts.project_at(db, look.main)


async def _record_move(db: Db, clone: Clone, to: Path, *, is_replaced: bool) -> None:
    if await _is_taken(db, clone, to):
        # It is a clone already, and the two are merged by their fingerprint.
        if is_replaced:
            await _record_replacement(db, clone)
        else:
            await clones.update(db, clone, state=CloneState.GONE, stamp="")
        return
    await clones.rename(db, clone, to)
    await clones.add(db, clone.project, clone.path, _left(is_replaced))


async def _is_taken(db: Db, clone: Clone, path: Path) -> bool:
    return (await transcripts.find_project(db, path)).id not in (0, clone.project)


def _left(is_replaced: bool) -> CloneState:
    return CloneState.REPLACED if is_replaced else CloneState.GONE


async def _record_replacement(db: Db, clone: Clone) -> None:
    """Its proposals get a path that does not exist, so that none reaches the other repository."""
    nowhere = clone.path.with_name(f"{clone.path.name} (former)")
    while (await transcripts.find_project(db, nowhere)).id or os.access(nowhere, os.F_OK):
        nowhere = nowhere.with_name(f"{nowhere.name} (former)")
    await clones.rename(db, clone, nowhere)
    await clones.add(db, clone.project, clone.path, CloneState.REPLACED)


async def _add_if_known(ctx: Context, root: Path) -> bool:
    """A repository in which someone only ran `status` does not become a project."""
    db = ctx.store.read
    known = await clones.all_clones(db)
    if not known or (await transcripts.find_project(db, root)).id:
        return False
    identity = await asyncio.to_thread(repository.identity, root)
    fingerprint = repository.fingerprint(root)
    if not identity:
        return False
    is_known = any(identity == each.identity or fingerprint == each.fingerprint for each in known)
    if is_known or await _holding_lost_signs(ctx, known, [root]):
        async with ctx.store.transaction() as writer:
            await transcripts.project_at(writer, root)
        return True
    return False


async def _merge_twins(ctx: Context) -> None:
    known = await clones.all_clones(ctx.store.read)
    live = [each.path for each in known if each.state == CloneState.HERE and each.identity]
    found = await _holding_lost_signs(ctx, known, live)
    async with ctx.store.transaction() as db:
        while pair := _twins(await clones.all_clones(db), found):
            projects = {each.id: each for each in await transcripts.projects(db)}
            older, newer = sorted(pair, key=lambda clone: clone.project)
            current = max(pair, key=lambda c: (c.state == CloneState.HERE, bool(c.identity)))
            await regrouping.merge(db, projects[newer.project], projects[older.project], ctx.now())
            await db.update("projects", older.project, {"identity": current.identity})


def _twins(known: Sequence[Clone], found: dict[int, Path]) -> tuple[Clone, Clone] | None:
    """Two clones of one repository that are in different projects."""
    first: dict[object, Clone] = {}
    for clone in known:
        if clone.state == CloneState.REPLACED:
            continue
        same_folder = found.get(clone.project, clone.path)
        for key in filter(None, (clone.identity, clone.fingerprint, same_folder)):
            if first.setdefault(key, clone).project != clone.project:
                return first[key], clone
    return None


async def _holding_lost_signs(
    ctx: Context, known: Sequence[Clone], roots: Sequence[Path]
) -> dict[int, Path]:
    """Where the projects are that moved before git was ever asked, as under the first release.

    They are known by the commits of their signs, unless several repositories have those.
    """
    lost = {each.project for each in known if not each.identity and each.state == CloneState.GONE}
    commits = {each: await clones.commits_of_signs(ctx.store.read, each) for each in lost}
    if not (wanted := {commit for each in commits.values() for commit in each}):
        return {}
    held = await asyncio.to_thread(lambda: {r: repository.commits_held(r, wanted) for r in roots})
    identities = {each.path: each.identity for each in known}
    holders = {each: [r for r in roots if held[r].intersection(commits[each])] for each in lost}
    return {
        project: paths[0]
        for project, paths in holders.items()
        if len({identities.get(path) for path in paths}) == 1
    }


async def _choose_roots(ctx: Context) -> bool:
    by_project: dict[int, list[Clone]] = defaultdict(list)
    for clone in await clones.all_clones(ctx.store.read):
        if clone.state != CloneState.REPLACED:
            by_project[clone.project].append(clone)
    changed = False
    for own in by_project.values():
        if len(own) > 1 and any(clone.state == CloneState.HERE for clone in own):
            changed |= await _choose_root(ctx, own)
    return changed


async def _choose_root(ctx: Context, own: Sequence[Clone]) -> bool:
    """`own` are a project's clones, its root first. A sign stays in its clone while that lasts."""
    root, project = own[0], own[0].project
    live = [clone for clone in own if clone.state == CloneState.HERE]
    whole = [c for c in live if c.fingerprint == repository.fingerprint(c.path)] or live
    main = [c for c in whole if repository.main_checkout(c.path) == c.path] or whole
    wanted = [clone for clone in main if ctx.wants(clone.path)] or main
    # The branch that collects the signs is in one clone, so that one must go on getting them.
    stays = root in wanted and ctx.signs_for(root.path).delivers
    sessions = await clones.recent_sessions(ctx.store.read, project) if wanted[1:] else {}
    best = root if stays else max(wanted, key=lambda clone: sessions.get(clone.path, 0))
    if best == root and len(main) == len(own):
        return False
    async with ctx.store.transaction() as db:
        if not set(own) <= set(await clones.all_clones(db, project)):
            return False  # Another process has changed them.
        changed = best != root
        for clone in own:
            if clone not in main:
                is_same = clone.fingerprint == best.fingerprint and clone not in whole
                changed |= await clones.move_files(
                    db, clone, best.path, is_same_clone=is_same, only_pending=clone in whole
                )
            if clone in live and clone not in whole:
                await clones.update(db, clone, state=CloneState.REPLACED)
        if changed:
            await clones.set_root(db, project, best.path)
    return changed
