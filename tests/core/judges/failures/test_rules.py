"""For each rule, stories that it words, with what the rule must hold. Each is told three times."""

# ruff: noqa: E501 - a story reads best on one line

import pytest

from signkeeper.core.judges.failures.wording import quoted
from tests.support.commands import assert_teaches, exits_0, fails, lessons, refused, uses
from tests.support.sessions import ROOT, history, ran, session


def mended(wrong, error, *then, holds, **fields):
    return pytest.param([fails(wrong, error, **fields), *map(exits_0, then)], holds, id=wrong)


def outside(command, error, *, holds):
    story = [fails(command, error), exits_0(command, unsandboxed=True)]
    return pytest.param(story, [*holds, "outside the sandbox"], id=command)


NO = "zsh: command not found: "
NO_SCRIPT = 'npm error Missing script: "{}"'.format
IGNORED = (
    "The following paths are ignored by one of your .gitignore files:\n{}\nhint: Use -f".format
)
DENIED = "Permission to use Bash with command … has been denied."

# fmt: off
LAUNCHER = [
    mended("wrap bun test", "error: unrecognized subcommand 'bun'", "bun test", holds=["`bun test`", "`wrap`"]),
    mended("python a.py", NO + "python", "python3 a.py", holds=["`python3`", "`python`"]),
    mended("python -m pytest", NO + "python", "uv run pytest", holds=["`uv run pytest`"]),
    mended("typeset a.tex", NO + "typeset", "/opt/tex/bin/typeset a.tex", holds=["`/opt/tex/bin/typeset`"]),
    mended("mvn -q test", NO + "mvn", "./mvnw -q test", holds=["`./mvnw`"]),
    mended("docker-compose up", NO + "docker-compose", "docker compose up", holds=["`docker compose`"]),
    mended("psql -U app", NO + "psql", "docker exec db psql -U app", holds=["`docker exec db psql`"]),
    mended("bats a.bats", NO + "bats", "mise which bats", "mise exec -- bats a.bats", holds=["`mise exec -- bats`"]),
    mended("rg -n total", NO + "rg", "grep -rn total .", holds=["`grep`", "`rg`"]),
    mended("python3 -c 'import shop'", "No module named 'shop'", "uv run python -c 'import shop'", holds=["`uv run python`", "`shop`"]),
    mended("rspec a.rb", "Gem::LoadError: already activated", "bundle exec rspec a.rb", holds=["`bundle exec rspec`"]),
    mended("bun test", "ReferenceError: document\n 3 fail", "bun run test", holds=["`bun run test`"]),
    mended("./a.sh", "bash: ./a.sh: Permission denied", "bash a.sh", holds=["`bash a.sh`", "not executable"]),
]
SCRIPT = [
    mended("npm run typecheck", NO_SCRIPT("typecheck"), "git status", "npx tsc --noEmit", holds=["`npx tsc --noEmit`"]),
    mended("npm test", NO_SCRIPT("test"), "make test", holds=["`make test`", "`npm test`"]),
    mended("pnpm -F @shop/web tests", 'None of the selected packages has a "tests" script', "pnpm -F @shop/web test", holds=["@shop/web test`"]),
    mended("make tests", "make: *** No rule to make target 'tests'.", "make test", holds=["`make test`"]),
    mended("desk issue get 12", 'unknown command "get"', "desk issue show 12", holds=["`desk issue show`"]),
    pytest.param([exits_0("zig biuld 2>&1 | tail -3", "error: unknown command: biuld"), exits_0("zig build")], ["`zig build`", "`zig biuld`"], id="behind a pipe"),
]
OPTION = [
    mended("desk diff 7 --stat", "unknown flag: --stat", "desk diff 7 --name-only", holds=["`--stat`", "`--name-only`"]),
    mended("pytest --timeout=6", "error: unrecognized arguments: --timeout=6", "pytest", holds=["`--timeout`"]),
    mended("cargo test --nocapture", "unexpected argument '--nocapture'", "cargo test -- --nocapture", holds=["`cargo test -- --nocapture`"]),
]
FIELD = [
    mended("gh pr view --json id,ok", 'Unknown JSON field: "ok"', "gh pr view --json id,state", holds=["`ok`", "`state`"]),
]
VALUE = [
    mended("cargo test -p core", "package `core` did not match any packages", "cargo test -p shop-core", holds=["`-p shop-core`"]),
    mended("pnpm --filter web lint", "No projects matched the filters", "pnpm --filter @shop/web lint", holds=["`--filter @shop/web`"]),
    mended("git diff main...HEAD", "fatal: bad revision 'main...HEAD'", "git diff trunk...HEAD", holds=["`trunk`", "`main`"]),
    mended("xcodebuild test -destination 'os=iOS,name=Phone 15'", "error: Unable to find { name:Phone 15 }", "xcodebuild test -destination 'os=iOS,name=Phone 17'", holds=["name=Phone 17"]),
]
ARGUMENTS = [
    mended("gh pr merge 4 --merge", "Merge commits are not allowed", "gh pr merge 4 --squash", holds=["`gh pr merge --squash`"]),
    mended("cargo test -p net", "error[E0432]: unresolved import", "cargo test -p net --features tls", holds=["--features tls"]),
    mended("cargo test net --lib", "error: no library targets found", "cargo test --bin shop net", holds=["`cargo test --bin shop`"]),
]
VARIABLE = [
    mended("pytest", "No module named 'shop'", "PYTHONPATH=src pytest", holds=["`PYTHONPATH=src`"]),
    mended("gh pr list", "HTTP 401: Bad credentials", "env -u GITHUB_TOKEN gh pr list", holds=["Unset `GITHUB_TOKEN`"]),
    mended("go vet", "open go-build: not permitted", "GOCACHE=/tmp/c go vet", holds=["`GOCACHE`", "temporary"]),
]
FOLDER = [
    mended("cargo check", "error: could not find `Cargo.toml`", "cd native && cargo check", holds=["`native/`"]),
    mended("git add web/a.ts", "fatal: pathspec 'web/a.ts' did not match", cwd=f"{ROOT}/web", holds=["root", "`web/`"]),
    mended("cd web && make", "bash: cd: web: No such file or directory", cwd=f"{ROOT}/web", holds=["absolute"]),
]
STEP = [
    mended("pytest", NO + "pytest", "source .venv/bin/activate && pytest", holds=["`source .venv/bin/activate`"]),
    mended("pnpm lint", "sh: eslint: command not found", "pnpm install", "pnpm lint", holds=["`pnpm install`"]),
    mended("pnpm build", "Your Node version is incompatible", "nvm use 22 && pnpm build", holds=["`nvm use 22`"]),
    mended("go test", "connect: connection refused", "docker compose up -d db", "go test", holds=["`docker compose up -d db`"]),
    mended("rails test", "Migrations are pending. Run rails db:migrate", "rails db:migrate", "rails test", holds=["`rails db:migrate`"]),
    mended("npm test", "Cannot find module in scratch/a1/x.js", "rm -rf scratch/a1", "npm test", holds=["`scratch/`"]),
    mended("git commit -m 'a b'", "Diff in src/a.rs:3:", "cargo fmt", "git commit -m 'a b'", holds=["`cargo fmt`"]),
]
SANDBOX = [
    outside("gh pr list", "tls: failed to verify certificate: x509", holds=["`gh`", "network"]),
    outside("git add a && git commit -m a", "Unable to create '.git/index.lock': Operation not permitted", holds=["`git add`", "`git commit`"]),
]
IGNORED_PATH = [mended("git add a.ts out/a.css", IGNORED("out"), "git add a.ts", holds=["`out`", "gitignored"])]
REFUSED = [
    pytest.param([refused("rm -rf out && make", DENIED), exits_0("make")], ["`rm -rf`"], id="by a rule"),
    pytest.param([refused("npm install", "PreToolUse:Bash hook error: Use pnpm."), exits_0("pnpm install")], ["`pnpm install`"], id="by a hook"),
]
TOOLS = [
    pytest.param([uses("Skill", "Unknown skill: commit", skill="commit"), exits_0("git commit -m a")], ["`commit` skill", "`git commit`"], id="no such skill"),
    pytest.param([uses("Task", "Agent 'tidy' not found", kind="tidy"), uses("Task", kind="kit:tidy")], ["`kit:tidy`"], id="a prefix"),
    pytest.param([uses("mcp__desk__file", "Invalid", team="Web"), uses("mcp__desk__file", team="Shop")], ["`Shop`", "`Web`"], id="a value"),
]
# fmt: on


@pytest.mark.parametrize(
    ("story", "holds"),
    [
        *(*LAUNCHER, *SCRIPT, *OPTION, *FIELD, *VALUE, *ARGUMENTS, *VARIABLE, *FOLDER, *STEP),
        *(*SANDBOX, *IGNORED_PATH, *REFUSED, *TOOLS),
    ],
)
def test_a_mistake_that_recurs_becomes_one_proven_rule(story, holds):
    assert_teaches(story, *holds)


@pytest.mark.parametrize(
    ("case", "since"),
    [
        (LAUNCHER[1], exits_0("python b.py")),
        (SCRIPT[0], exits_0("npm run typecheck")),
        (OPTION[0], exits_0("desk diff 9 --stat")),
        (ARGUMENTS[0], exits_0("gh pr merge 9 --merge")),
        (FOLDER[0], exits_0("cargo check")),
        (REFUSED[0], exits_0("rm -rf tmp")),
        (TOOLS[0], uses("Skill", skill="commit")),
    ],
)
def test_a_lesson_goes_once_the_wrong_way_works(case, since):
    story = case.values[0]
    assert lessons(story, story, story, [since]) == []


def test_one_fix_explains_the_sessions_that_gave_up():
    story = LAUNCHER[0].values[0]
    (found,) = lessons(story[:1], story[:1], story)
    assert (len(found.evidence), found.proven, found.key) == (3, True, "launcher:no wrap")


def test_a_missing_program_that_was_only_looked_for_has_no_fix():
    story = [fails("bats a.bats", NO + "bats"), exits_0("mise which bats")]
    (found,) = lessons(story, story, story)
    assert "mise" not in found.rule
    assert (found.proven, found.personal) == (False, True)


def test_another_session_can_show_a_programs_other_name():
    story = [fails("python a.py", NO + "python")]
    (found,) = lessons(story, story, [exits_0("python3 b.py")])
    assert "`python3`" in found.rule


def test_an_option_that_only_one_folder_needs_is_tied_to_it():
    error = "build constraints exclude all Go files"
    story = [fails("go test ./it/db/...", error), exits_0("go test -tags=it ./it/db/...")]
    (found,) = lessons(story, story, [exits_0("go test ./api")])
    assert "`it/db`" in found.rule
    assert "-tags it" in found.rule


def test_leaving_the_sandbox_is_personal_and_carries_a_warning():
    found = assert_teaches(SANDBOX[0].values[0])
    assert found.personal
    assert "sandbox" in found.warning


def test_no_reason_is_given_for_the_sandbox_that_holds_for_only_one_of_the_commands():
    push = outside("git push", "Could not resolve host: example.org", holds=[]).values[0]
    commit = outside("git commit -m a", "tee: Operation not permitted", holds=[]).values[0]
    (found,) = lessons(push, push, push, commit, commit)
    assert "`git commit`" in found.rule
    assert "network" not in found.rule


def test_an_option_that_only_a_stand_in_lacks_is_not_to_be_left_out():
    story = [fails("tree -L 2", "unexpected argument '-L'\nUsage: lister tree"), exits_0("tree")]
    (found,) = lessons(story, story, story)
    assert "`lister tree`" in found.rule
    assert ("leave" in found.rule, found.proven) == (False, False)


def test_the_sessions_that_got_it_right_are_counted():
    story = LAUNCHER[2].values[0]
    (found,) = lessons(story, story, [exits_0("uv run pytest -x")], [exits_0("uv sync")])
    assert len(found.clean) == 1


def test_two_ways_into_the_projects_python_are_one_lesson():
    missing = fails("python3 -c 'import shop'", "No module named 'shop'")
    ways = ("uv run python", "uv run python", ".venv/bin/python", ".venv/bin/python")
    (found,) = lessons(*([missing, exits_0(f"{way} -c 'import shop'")] for way in ways))
    assert len(found.evidence) == 4


@pytest.mark.parametrize(
    ("wrong", "usual", "other"),
    [
        ("cargo test --lib net", "cargo test net", "cargo test --bin shop net"),
        ("cargo build", "cargo build --features tls", "cargo build --all-features"),
        ("make docs", "LANG=C make docs", "LC_ALL=C make docs"),
    ],
)
def test_two_cures_for_one_mistake_are_one_lesson_with_the_usual_cure(wrong, usual, other):
    failure = fails(wrong, "error: no library targets found")
    (found,) = lessons(*([failure, exits_0(cure)] for cure in (*[usual] * 3, *[other] * 2)))
    (alone,) = lessons(*[[failure, exits_0(usual)]] * 3)
    assert (found.key, found.rule, len(found.evidence)) == (alone.key, alone.rule, 5)


def test_programs_that_need_one_launcher_are_named_together():
    stories = ([fails(f"{p} a", NO + p), exits_0(f"mise x -- {p} a")] for p in ("hk", "hk", "bats"))
    (found,) = lessons(*stories)
    assert "`hk` and `bats` through `mise x`" in found.rule


def test_a_field_that_was_already_asked_for_is_no_replacement():
    error = 'Unknown JSON field: "reviewThreads"'
    story = [
        fails("gh pr view --json reviews,reviewThreads", error),
        exits_0("gh pr view --json reviews"),
    ]
    (found,) = lessons(story, story, story)
    assert not found.proven


def test_a_path_that_was_once_added_by_force_is_no_lesson():
    failure = fails("git add a.ts out/a.css", IGNORED("out"))
    omitted = [failure, exits_0("git add a.ts")]
    assert lessons(omitted, omitted, [failure, exits_0("git add -f out/a.css")]) == []


def test_errors_of_the_shells_start_up_file_are_no_failure():
    noise = "/home/dev/.bashrc: line 3: alias: --: not found\n"
    seen = history(
        session(ran("git status | head", noise + "clean"), ran("make", noise + "No rule", code=2))
    )
    assert [failure.error for failure in seen.failures] == ["No rule"]


def test_an_error_is_quoted_in_whole_clauses_that_will_last():
    expected = {
        "zsh: command not found: hk": "`command not found: hk`",
        "open $TMPDIR/a/b.txt: no such file or directory": "`no such file or directory`",
        "tls: failed to verify certificate: OSStatus -26276": "`tls: failed to verify certificate`",
        "failed to run git: fatal: busy at /tmp/a": "`failed to run git`",
        "Could not resolve to an issue #412": "",
        "unable to load the plugin; " + "see the manual " * 9: "`unable to load the plugin`",
    }
    assert {error: quoted(error) for error in expected} == expected
