"""Lessons whose sessions differ: in the files they name, and in whether they found the way."""

import pytest

from tests.support.commands import exits_0, fails, lessons

NAMES = ("cart", "till", "stock")


def taught(*stories):
    return [(found.rule, found.proven) for found in lessons(*stories)]


def fixed_once(story):
    """Three sessions meet the error, and only the last goes on."""
    return taught(story("cart")[:1], story("till")[:1], story("stock"))


@pytest.mark.parametrize(
    ("story", "rule", "is_a_card"),
    [
        pytest.param(
            lambda name: [
                fails(f"desk ticket view {name}.1", "Error: tls: certificate cannot be verified"),
                exits_0(f"desk ticket view {name}.1", unsandboxed=True),
            ],
            "Run `desk ticket view` outside the sandbox, which blocks it.",
            True,
            id="a look in another setting",
        ),
        pytest.param(
            lambda name: [
                fails(f"desk ticket view {name}.1", "Error: the boards have been retired"),
                exits_0(f"desk ticket view {name}.1 --brief"),
            ],
            "Run `desk ticket view --brief`, not plain `desk ticket view`.",
            False,
            id="a look in other words",
        ),
        pytest.param(
            lambda name: [
                fails(f"hoard --filter back test {name}.ts", "No projects matched the filters"),
                exits_0(f"hoard --filter @shop/back-end test {name}.ts"),
            ],
            "With `hoard test`, use `--filter @shop/back-end`, not `back`.",
            True,
            id="a guessed value",
        ),
    ],
)
def test_one_fix_explains_the_sessions_that_gave_up(story, rule, is_a_card):
    assert fixed_once(story) == [(rule, is_a_card)]


@pytest.mark.parametrize(
    ("story", "rule"),
    [
        pytest.param(
            lambda name: [
                fails(f"npx oldtest {name}.test.ts", f"FAIL {name}.test.ts\nSuite did not start"),
                exits_0(f"npx newtest run {name}.test.ts"),
            ],
            "Run `npx newtest run`, not `npx oldtest`.",
            id="the wrong runner, with another file each time",
        ),
        pytest.param(
            lambda name: [
                fails(f"python {name}.py", "ModuleNotFoundError: No module named 'shop'"),
                exits_0(f"PYTHONPATH=. python {name}.py"),
            ],
            "Set `PYTHONPATH=.` when running `python`.",
            id="another script each time",
        ),
        pytest.param(
            lambda name: [
                fails(f"box-kit logs {name}", "zsh: command not found: box-kit"),
                exits_0(f"box kit logs {name}"),
            ],
            "Run `box kit logs`, not `box-kit logs`: `box-kit` is not on the PATH.",
            id="a look at another thing each time",
        ),
        pytest.param(
            lambda name: [
                fails(f"cd .worktrees/{name} && hoard test", "sh: probe: command not found"),
                exits_0(f"cd .worktrees/{name} && hoard install && hoard test"),
            ],
            "In a fresh checkout or worktree, run `hoard install` before `hoard test`.",
            id="another worktree each time",
        ),
        pytest.param(
            lambda name: [
                fails(f"git diff main...HEAD -- {name}", "fatal: bad revision 'main...HEAD'"),
                exits_0("git diff trunk...HEAD --stat"),
            ],
            "With `git diff`, use `trunk`, not `main`.",
            id="one end of a range",
        ),
        pytest.param(
            lambda name: [
                fails("desk runs --json name,mood,tone", 'Unknown JSON field: "mood"'),
                exits_0("desk runs --json name,state"),
            ],
            "Do not ask `desk runs --json` for `mood`: there is no such field here."
            " It does have `state`.",
            id="a field of a list",
        ),
        pytest.param(
            lambda name: [
                fails("desk pr view 41 --json threads", 'Unknown JSON field: "threads"'),
                exits_0("desk api graph -f 'query={ pr(number: 41) { threads } }'"),
            ],
            "Do not ask `desk pr view --json` for `threads`: there is no such field here."
            ' Use `desk api graph -f query="..."` instead.',
            id="a query for the same number",
        ),
        pytest.param(
            lambda name: [
                fails(f"kiln test {name}.k", "Error: no such module: words"),
                exits_0(f"NATIVE=1 kiln test --with words {name}.k"),
            ],
            "Set `NATIVE=1` when running `kiln test`, as in `NATIVE=1 kiln test --with words`.",
            id="a variable and an option together",
        ),
        pytest.param(
            lambda name: [
                fails(f"kiln plan > /tmp/{name}", f"zsh:1: operation not permitted: /tmp/{name}"),
                exits_0(f"kiln plan > $TMPDIR/{name}"),
            ],
            "Write temporary files under `$TMPDIR`: the sandbox blocks writes straight to `/tmp`.",
            id="a scratch folder that is blocked",
        ),
        pytest.param(
            lambda name: [
                fails(f"grab install {name}", "zsh: command not found: grab"),
                fails(f"grab3 install {name}", "error: externally-managed-environment"),
                exits_0(f"hoard add {name}"),
            ],
            "Do not call `grab`: it is not installed here. Use `hoard add` instead.",
            id="a wrong try on the way",
        ),
        pytest.param(
            lambda name: [
                fails(f"npx quicktest run {name}", "Error: Failed to resolve entry for core"),
                exits_0("hoard build"),
                exits_0(f"npx quicktest run lib/{name}.ts"),
            ],
            "After pulling or editing, run `hoard build` before `npx quicktest run`.",
            id="a step, and then another filter",
        ),
        pytest.param(
            lambda name: [
                fails("desk pr create", "Error: you must be a member"),
                exits_0("desk auth switch && desk pr create"),
            ],
            "Run `desk auth switch` before `desk pr create`.",
            id="a step of the same program",
        ),
        pytest.param(
            lambda name: [
                fails("sift ./lib", "zsh: command not found: sift"),
                exits_0("$(kiln home)/bin/sift ./lib"),
            ],
            "Run `$(kiln home)/bin/sift`, not `sift`, which is not on the PATH.",
            id="a folder that a command prints",
        ),
        pytest.param(
            lambda name: [
                fails(f"sift lib/{name}.py", f"error: unrecognized subcommand 'lib/{name}.py'"),
                exits_0(f"sift check lib/{name}.py"),
            ],
            "Do not give `sift` a file, which it takes for a command. Use `sift check` instead.",
            id="a file in place of a subcommand",
        ),
        pytest.param(
            lambda name: [
                fails("desk goal list", 'unknown command "goal" for "desk"'),
                exits_0("desk api shop/app/goals"),
            ],
            "Run `desk api shop/app/goals`, not `desk goal list`, which does not exist here.",
            id="what only the API has",
        ),
        pytest.param(
            lambda name: [
                fails("kiln resume --mute", "error: unknown option --mute"),
                exits_0("EDITOR=true kiln resume"),
            ],
            "Do not pass `--mute` to `kiln resume`: there is no such option."
            " Use `EDITOR=true kiln resume` instead.",
            id="a variable for an option",
        ),
        pytest.param(
            lambda name: [
                exits_0(f"kiln --only={name} | tail", 'Option "only" was replaced by "--match".'),
                exits_0(f"kiln --match={name} | tail"),
            ],
            "Do not pass `--only` to `kiln`: there is no such option. Use `kiln --match` instead.",
            id="an option that was replaced, behind a pipe",
        ),
        pytest.param(
            lambda name: [
                fails(f"rg '{name}(?!s)' lib", "error: no look-around here"),
                exits_0(f"rg -P '{name}(?!s)' lib"),
            ],
            "When plain `rg` fails with `no look-around here`, run `rg -P`.",
            id="an option that few searches need",
        ),
        pytest.param(
            lambda name: [
                fails(f"printf '--- {name}'", "bash: line 1: printf: --: invalid option"),
                exits_0(f"printf -- '--- {name}'"),
            ],
            "Write `printf -- '---'` or `printf '%s\\n' '---'`: a format that starts with a dash is"
            " read as an option.",
            id="a format that starts with a dash",
        ),
    ],
)
def test_the_rule_holds_what_the_sessions_share(story, rule):
    assert taught(*map(story, NAMES)) == [(rule, True)]


@pytest.mark.parametrize(
    "story",
    [
        pytest.param(
            lambda name: [
                fails(f"probe test {name}.ts", "Snapshot mismatched\n1 failed"),
                exits_0(f"probe test {name}.ts -u"),
            ],
            id="snapshots rewritten",
        ),
        pytest.param(
            lambda name: [
                fails("git fetch origin", "fatal: Could not read from remote repository."),
                exits_0("git fetch origin main"),
            ],
            id="a blip, and then less asked for",
        ),
        pytest.param(
            lambda name: [
                fails(f"git show main:a/{name}", "fatal: it exists on disk, but not in 'main'"),
                exits_0(f"git show HEAD:a/{name}"),
            ],
            id="a file that is new on this branch",
        ),
        pytest.param(
            lambda name: [
                fails(f"git checkout a/{name}", "error: it did not match any file known to git"),
                exits_0(f"git checkout -b a/{name}"),
            ],
            id="a branch that is yet to be made",
        ),
    ],
)
def test_a_days_work_is_no_lesson(story):
    assert taught(*map(story, NAMES)) == []


def test_a_command_that_mostly_works_is_not_blamed_for_one_tasks_error():
    def story(name):
        error = f"error: nothing is called 'topic/{name}'"
        return [fails(f"kiln open topic/{name}", error), exits_0(f"kiln open -b topic/{name}")]

    stories = [story("cart"), story("till")]
    assert taught(*stories) == [("Run `kiln open -b`, not plain `kiln open`.", True)]
    assert taught(*stories, *[[exits_0("kiln open topic/stock")]] * 5) == []
