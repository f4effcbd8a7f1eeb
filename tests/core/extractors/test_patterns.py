from datetime import timedelta

import pytest
from msgspec.structs import replace

from signkeeper.core.domain.session import Action
from signkeeper.core.extractors.patterns import PATTERNS
from tests.support.sessions import START, call, edited, findings, ran, session


def changed(day, *files):
    return session(*(replace(edited(file), at=START + timedelta(days=day)) for file in files))


def created(path, content):
    return session(call(Action.CREATE, "Write", path=path, after=content))


def test_a_command_with_the_projects_own_settings_is_a_recipe():
    runs = [f"SHOP_DB=memory rig check {target} | tail" for target in ("cart", "cart -v", "cart")]
    assert findings(PATTERNS, *(session(ran(run)) for run in runs[:2])) == []
    [found] = findings(PATTERNS, *(session(ran(run)) for run in runs))
    assert (found.template, found.tags) == ("SHOP_DB=memory rig check cart", ("recipe", "rig"))
    assert (found.kind, found.actions, found.offered) == ("pattern", ("RUN",), False)


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("git status --short --branch", ""),
        ("rig check --verbose", ""),
        ("rig check --jobs=4", ""),
        ("rig check --out=/tmp/report", ""),
        ("rig ship --force --mode=fast", ""),
        ("rig check --mode=fast", "No tests found"),
        ("rig check --mode=fast | tail", "error: unknown mode"),
    ],
)
def test_these_commands_are_no_recipes(command, output):
    assert findings(PATTERNS, *(session(ran(command, output)) for _ in range(4))) == []


def test_files_that_always_change_together_are_one_pattern():
    seen = [changed(day, "api/routes.py", "web/client.ts", f"other{day}.py") for day in range(4)]
    [found] = findings(PATTERNS, *seen)
    assert found.file_patterns == ("api/routes.py", "web/client.ts")
    assert (len(found.evidence), found.actions) == (4, ("UPDATE",))


@pytest.mark.parametrize(
    "seen",
    [
        pytest.param([changed(0, "a.py", "b.py") for _ in range(5)], id="one day's feature"),
        pytest.param([changed(d, "cart.py", "test_cart.py") for d in range(5)], id="its own tests"),
        pytest.param(
            [changed(day, "a.py", "b.py") for day in range(4)]
            + [changed(day, file) for day in range(3) for file in ("a.py", "b.py")],
            id="often apart",
        ),
    ],
)
def test_these_files_are_no_companions(seen):
    assert findings(PATTERNS, *seen) == []


def test_lines_that_new_files_share_are_a_skeleton():
    seen = [
        created(f"db/{name}.sql", f"-- +up\nCREATE TABLE {name} (\n  id INT\n);\n-- +down\n")
        for name in ("carts", "tills", "shelves")
    ]
    [found] = findings(PATTERNS, *seen)
    assert found.template == "-- +up\n-- +down"
    assert (found.file_patterns, found.actions) == (("db/*.sql",), ("CREATE",))


def test_what_the_language_asks_for_is_no_skeleton():
    seen = [created(f"shop/{n}.go", f"package shop\nimport (\n)\nfunc {n}() {{}}") for n in "abc"]
    assert findings(PATTERNS, *seen) == []
