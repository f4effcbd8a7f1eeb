"""What is found where no diagnosis fits, what stays out of a lesson, and faults of our own."""

import pytest

from signkeeper.core.extractors.commands import general, watch
from signkeeper.core.extractors.commands import lessons as concluding
from tests.support.commands import EDIT, exits_0, fails, lessons

NAMES = ("cart", "till", "stock")


def rules(story):
    """Of a story that each session tells about another part of the project."""
    return [found.rule for found in lessons(*map(story, NAMES)) if found.proven]


@pytest.mark.parametrize(
    ("story", "rule"),
    [
        pytest.param(
            lambda name: [
                fails(f"kiln --tree out --only-for {name}", "Error: the cache is unreadable"),
                exits_0(f"kiln --tree out/debug --only-for {name}"),
            ],
            "Run `kiln --tree out/debug`, not `kiln --tree out`.",
            id="a value made longer",
        ),
        pytest.param(
            lambda name: [
                fails(f"box exec app probe srv/mods/{name}.py", "ERROR: nothing to collect"),
                exits_0(f"box exec app probe mods/{name}.py"),
            ],
            "Run `box exec app probe mods/...`, not `box exec app probe srv/mods/...`.",
            id="the start of a path",
        ),
        pytest.param(
            lambda name: [
                fails(f"curl -s http://localhost:80/{name}", "curl: (7) Couldn't connect to it"),
                exits_0(f"curl -s http://localhost:81/{name}"),
            ],
            "Run `curl -s http://localhost:81/...`, not `curl -s http://localhost:80/...`.",
            id="a port",
        ),
        pytest.param(
            lambda name: [
                fails(f"grab fetch lib{name}", "Error: this tree belongs to another manager"),
                exits_0(f"hoard add lib{name}"),
            ],
            "Run `hoard add`, not `grab fetch`.",
            id="another tool for the same things",
        ),
        pytest.param(
            lambda name: [
                fails(
                    f"rg 'def {name}(?=s)' src",
                    "rg: look-ahead is not supported\n\nConsider the --pcre2 flag.",
                ),
                exits_0(f"rg 'def {name}s?' src"),
            ],
            "Pass `--pcre2` to `rg`, or reword its arguments, to avoid"
            " `rg: look-ahead is not supported`.",
            id="the error's own advice",
        ),
        pytest.param(
            lambda name: [
                fails(f"git commit -m 'add {name}'", "stubs are stale\n1 problem"),
                exits_0("./gradlew generateStubs"),
                fails(f"git add gone && git commit -m 'add {name}'", "fatal: bad pathspec"),
                exits_0(f"git commit -m 'add {name} and stubs'"),
            ],
            "Run `./gradlew generateStubs` before `git commit`.",
            id="a step, with a slip and a new message after it",
        ),
        pytest.param(
            lambda name: [
                fails("kiln -root=ops check", f"{name}.k:3:1 unknown part\n1 error"),
                exits_0("parts generate && kiln -root=ops install"),
                exits_0("kiln -root=ops check"),
            ],
            "Run `parts generate && kiln -root=ops install` before `kiln check`.",
            id="two steps run as one",
        ),
        pytest.param(
            lambda name: [
                fails(f"kiln show {name}.k --wide", "unknown flag: --wide"),
                EDIT,
                exits_0(f"kiln show {name}.k --full"),
            ],
            "Do not pass `--wide` to `kiln show`: there is no such option."
            " Use `kiln show --full` instead.",
            id="an option mended after an edit",
        ),
        pytest.param(
            lambda _: [
                fails("git rebase --continue", "error: there was a problem with the editor"),
                fails("GIT_EDITOR=true git rebase --continue", "CONFLICT (content) in a.py"),
            ],
            "Set `GIT_EDITOR=true` when running `git rebase`.",
            id="a retry that only a conflict stops",
        ),
        pytest.param(
            lambda name: [
                fails(f"Get-Item {name}", "bash: line 1: Get-Item: command not found"),
                exits_0(f"pwsh -Command 'Get-Item {name}'"),
            ],
            "Use POSIX commands, or `powershell -Command`, in place of cmdlets such as `Get-Item`:"
            " the shell is bash.",
            id="cmdlets",
        ),
        pytest.param(
            lambda name: [
                fails(f"grep -n {name} etc/*.ini", "zsh: no matches found: etc/*.ini"),
                exits_0(f"grep -rn {name} etc"),
            ],
            "Quote arguments that hold `*`, `?` or `[`: zsh aborts a command whose glob matches"
            " nothing. Look for files with `find`.",
            id="a search that a glob aborted",
        ),
    ],
)
def test_a_change_that_sessions_agree_on_becomes_a_rule(story, rule):
    assert rules(story) == [rule]


@pytest.mark.parametrize(
    "story",
    [
        pytest.param(
            lambda name: [
                fails("kiln open drafts/a.k", "Error: it is sealed"),
                exits_0(f"kiln open drafts/{name}.k"),
            ],
            id="another change each time",
        ),
        pytest.param(
            lambda name: [
                fails("kiln open drafts/a.k", "Error: could not load it"),
                exits_0(f"kiln open drafts/{name}.k"),
            ],
            id="another change each time, for something missing",
        ),
        pytest.param(
            lambda _: [fails("pytest t/", "Error: it broke"), exits_0("pytest t/unit")],
            id="a part of the same check",
        ),
        pytest.param(
            lambda _: [
                fails("kiln show --wide", "unknown flag: --wide"),
                EDIT,
                exits_0("make build"),
                exits_0("kiln show --wide"),
            ],
            id="an option that the task was adding",
        ),
        pytest.param(
            lambda name: [
                fails(f"ssh -q box 'cat /a/{name}'", "Error: it is sealed"),
                exits_0(f"ssh box 'cat /b/{name}'"),
            ],
            id="an option dropped while the text changed",
        ),
        pytest.param(
            lambda _: [
                fails("kiln ping", "Error: nobody is listening"),
                exits_0("todo update"),
                exits_0("kiln ping"),
            ],
            id="a chore done while waiting",
        ),
        pytest.param(
            lambda _: [
                fails("npm test; npm run lint", "error: the queue is full"),
                exits_0("npm run format"),
                exits_0("npm test; npm run lint"),
            ],
            id="what tests logged before a formatter ran",
        ),
    ],
)
def test_a_change_that_explains_nothing_is_no_rule(story, caplog):
    assert rules(story) == []
    assert not caplog.records


def test_a_lesson_that_contradicts_a_better_founded_one_is_left_out():
    usual = [fails("bun test", "1 failed"), exits_0("bun run test")]
    odd = [fails("bun run test", 'error: Script not found "test"'), exits_0("bun test")]
    found = lessons(*[usual] * 5, odd, odd)
    assert [one.rule for one in found] == ["Run `bun run test`, not `bun test`."]


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("(eval):cd:1: no such file or directory: web", "no such file or directory: web"),
        ("Error: run `kiln up` first [12.5ms]", "run 'kiln up' first"),
        ("cannot open $TMPDIR/run-x81/a/out.db", "cannot open $TMPDIR/…/out.db"),
    ],
)
def test_a_problem_quotes_an_error_without_its_noise(line, shown):
    assert general.quotable(line) == shown


@pytest.mark.parametrize(
    ("module", "name"), [(watch, "diagnose"), (watch, "record"), (concluding, "_advice")]
)
def test_a_fault_on_one_call_or_group_costs_no_other_lesson(module, name, monkeypatch, caplog):
    real = getattr(module, name)

    def faulty(first, *rest, **named):
        if "--odd" in repr(getattr(first, "failures", first)):
            raise IndexError
        return real(first, *rest, **named)

    monkeypatch.setattr(module, name, faulty)
    story = [
        fails("kiln --odd", "unknown flag: --odd"),
        fails("forge --wide", "unknown flag: --wide"),
        exits_0("forge"),
    ]
    assert [found.title for found in lessons(story, story)] == ["`forge` has no `--wide`"]
    assert "IndexError" in caplog.text
