"""The checks that need only the files and git."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from signkeeper.core.agents.registry import all_agents
from signkeeper.core.audit.cost import sections
from signkeeper.core.audit.documents import read_documents
from signkeeper.core.audit.harmful import against_lesson
from signkeeper.core.audit.pairs import pairs
from signkeeper.core.audit.passages import Document
from signkeeper.core.audit.stale import stale_lines
from signkeeper.core.audit.tree import Tree
from signkeeper.core.domain.finding import Finding, Kind
from signkeeper.core.domain.project import Project
from tests.support.git import git
from tests.support.signs import lay_out

GONE = object()  # The whole line is offered for removal.
BY_HAND = object()
STALE = {
    "- Routes are in `src/routes.ts`.": "- Routes are in `src/http/routes.ts`.",
    "- See `src/routes.ts:12` first.": "- See `src/http/routes.ts:12` first.",
    "- Read [the guide](docs/guide.md#top).": "- Read [the guide](docs/manual.md#top).",
    "@docs/guide.md": "@docs/manual.md",
    "Helpers live in `lib/`.": "Helpers live in `shared/`.",
    "- Run `npm run check` first.": "- Run `npm run verify` first.",
    "- Run `make migrate` first.": "- Run `make db-migrate` first.",
    "- Lint rules: `.lint.yml`": "- Lint rules: `.lint.yaml`",
    "- `old.ts` parses dates.": GONE,
    "- Ship with `make deploy`.": GONE,
    "- Run `./scripts/seed.sh` to fill the database.": GONE,
    "- Run `pnpm run e2e`.": GONE,
    "@docs/never.md": GONE,
    "See [the app](app.ts).": "See [the app](src/app.ts).",
    "- Start at `src/app.ts`, `src/old.ts`.": "- Start at `src/app.ts`.",
    "Keep it small. Dates are in `src/old.ts`.": "Keep it small.",
    "- `src/app.ts` calls `src/old.ts` for dates.": BY_HAND,
    "```\nsrc/\n├── app.ts\n└── old.ts  # dates\n```": GONE,
    "- Never edit `src/old.ts`.": GONE,
    "- Never push to main, and never edit `src/old.ts`.": BY_HAND,
    "- Never edit `src/old.ts` or `.env`.": BY_HAND,
    "- `src/old.ts` parses dates. Never commit secrets.": "- Never commit secrets.",
    "1. Run `make deploy`.\n2. Commit what step 1 wrote.": BY_HAND,
    "1. Commit.\n2. Run `make deploy`.": GONE,
    "To ship, run:\n\n```sh\nmake deploy\n```": BY_HAND,
    "Read first:\n\n- `src/old.ts`\n\nThen start.": BY_HAND,
    "## Dates\n\n- See `src/old.ts`.\n\n## Style": BY_HAND,
    "## Dates\n\n- See `src/old.ts`.\n- Use UTC.": GONE,
}
NOT_STALE = [
    "- Routes are in `http/routes.ts`, or just `routes.ts`.",
    "- Name tests like `src/parser.test.ts`.",
    "- For example, `src/users/list.ts`.",
    "- Edit `src/<name>.ts`, `src/*.js` or `src/foo.ts`.",
    "- Create `src/plugin.ts` for it.",
    "- The bundle is `src/bundle.js`, and logs go to `.cache/run.txt`.",
    "- `src/old.ts` was removed; do not bring it back.",
    "- We removed `src/old.ts`; use the library.",
    "- In the upstream repo, see `src/core.ts`.",
    "- See `../other/src/main.ts`, `~/notes/a.md` and https://example.org/src/a.ts.",
    "- Import `@scope/pkg`, and ask @alice about client/server.",
    "- Branch from `origin/main` as `docs/typo`.",
    "- Run `make build`, `npm test`, `npm install`, `pnpm vitest` and `bun run src/app.ts`.",
    "- Never run `npm run e2e`.",
    "- Run `finder related src/auth.ts 42`, or `bash src/score.sh <input>`.",
    "```\nsrc/\n  app.ts   ← writes\n           http/routes.ts\n```",
    "<!-- `src/old.ts` -->",
    "```ts\nimport x from 'src/old.ts'\n```",
    "```sh\nmkdir src/fresh/\ncd ../other\nmake deploy\n```",
]


def documents(files, agents=frozenset({"claude"})):
    return [
        Document(Path("/app", name), name, text, agents=agents, folder=name.rpartition("/")[0],
                 always_loaded="/" not in name)
        for name, text in files.items()
    ]  # fmt: skip


def test_only_what_is_surely_gone_is_stale(repo):
    def commit(files):
        lay_out(repo, files)
        git(repo, "add", ".")
        git(repo, "commit", "-qm", "Change")

    def scripts(name):
        return {"package.json": json.dumps({"scripts": {"test": "vitest", name: "tsc"}})}

    names = "src/app.ts src/routes.ts src/old.ts docs/guide.md lib/a.ts lib/b.ts .lint.yaml"
    files = {name: f"{name}\n" for name in names.split()} | scripts("check")
    commit(
        files
        | {
            "Makefile": "build:\n\tcc\ndeploy:\n\tscp\nmigrate:\n\tup\n",
            ".gitignore": "bundle.js\n",
        }
    )
    (repo / "src/http").mkdir()
    git(repo, "mv", "src/routes.ts", "src/http/routes.ts")
    git(repo, "mv", "lib", "shared")
    git(repo, "rm", "-q", "src/old.ts")
    commit(scripts("verify") | {"Makefile": "build:\n\tcc\ndb-migrate:\n\tup\n"})
    git(repo, "mv", "docs/guide.md", "docs/manual.md")  # not committed
    cases = [Document(repo / "CLAUDE.md", text, text) for text in (*STALE, *NOT_STALE)]

    found = {finding.document.text: finding.fix for finding in stale_lines(cases, Tree(repo))}

    offers = {text: (*fix.new, GONE)[0] if fix else BY_HAND for text, fix in found.items()}
    assert offers == STALE


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- Never commit to main.\n- Keep it short.\n- **Don't** commit to main", "duplicate 3"),
        ("- Use `pnpm`, not `npm`.\n- Prefer `pnpm` instead of `npm`.", "duplicate 2"),
        ("- Always squash commits.\n- Never squash commits.", "conflict 2"),
        ("- Use tabs, not spaces.\n\n## Style\n\n- Use spaces instead of tabs.", "conflict 5"),
        ("- Use `pnpm`, not `npm`.\n\n```sh\nnpm install\n```", "conflict 4"),
        ("- Use `pnpm`, not `npm`.\n- Use `npm`, not `pnpm`.", "conflict 2"),
        ("- Never run `git push --force`.\n- Run `git push` when done.", ""),
        ("- Use `pnpm`, not `npm`.\n\n```sh\n# Wrong\nnpm install\n```", ""),
        ("- Use `pnpm`, not `npm`.\n- In CI, run `npm ci`.", ""),
        ("## Frontend\n\n- Use tabs, not spaces.\n\n## Backend\n\n- Use spaces, not tabs.", ""),
        ("Release:\n\n1. Run the tests.\n\nHotfix:\n\n1. Run the tests.", ""),
        ("- Returns a list.\n- Returns a list.", ""),
    ],
)
def test_two_lines_are_compared_by_structure(text, expected):
    found = {f"{each.kind} {each.line + 1}" for each in pairs(documents({"CLAUDE.md": text}))}
    assert found == {expected} - {""}


def test_lines_are_compared_only_if_one_agent_loads_both(tmp_path):
    rule, opposite = "- Always squash commits.\n", "- Never squash commits.\n"
    files = dict.fromkeys(["CLAUDE.md", "AGENTS.md", "a/CLAUDE.md", "fixtures/CLAUDE.md"], rule)
    lay_out(tmp_path / "app", files | {"b/CLAUDE.md": opposite, "c/CLAUDE.md": opposite})
    (tmp_path / "app/GEMINI.md").write_bytes(b"\xff\xfe")

    read, [problem] = read_documents(Project(0, tmp_path / "app"), ["claude", "codex"])

    assert [(each.kind, each.document.name) for each in pairs(read)] == [
        ("duplicate", "a/CLAUDE.md")
    ]
    assert "GEMINI.md is not UTF-8, so it was skipped" in problem


@pytest.mark.parametrize("agent", all_agents(), ids=lambda agent: agent.id)
def test_every_file_that_an_agent_loads_is_read(tmp_path, agent):
    root, own = tmp_path / "app", agent.global_file()
    rules = [f"{agent.rules_folder}/a.md"] if agent.rules_folder else []
    lay_out(root, dict.fromkeys([agent.default_file, "more.md", *rules], "@more.md\n"))
    lay_out(own.parent, {own.name: "@mine.md\n", "mine.md": "Be brief.\n"})

    read, _ = read_documents(Project(0, root), [agent.id])

    expected = dict.fromkeys([agent.default_file, *rules], "project") | {own: "global"}
    if agent.imports:
        expected |= {"more.md": "project", own.with_name("mine.md"): "global"}
    loaded = {each.path: each.scope for each in read if each.agents and each.always_loaded}
    assert loaded == {root / name: scope for name, scope in expected.items()}


def test_a_subfolders_personal_file_is_read_though_git_ignores_it(repo):
    lay_out(repo, {"a/CLAUDE.md": "x", "a/CLAUDE.local.md": "y", ".gitignore": "*.local.md"})
    read, _ = read_documents(Project(0, repo), ["claude"])
    assert (read[-1].name, read[-1].scope) == ("a/CLAUDE.local.md", "personal")


def test_a_large_section_is_split_and_a_tools_block_stays_whole():
    text = (
        f"# App\n\n## Small\n\n### Part\n\nx\n\n## Large\n\n### A\n\n{'a' * 400}\n\n### B\n\n"
        f"{'b' * 200}\n\n<!-- wrap:start -->\n# Wrap\n\n## More\n\n{'w' * 60}\n<!-- wrap:end -->\n"
    )
    found = sections(*documents({"CLAUDE.md": text}))
    assert [(each.title, each.tool) for each in found[:4]] == [
        ("A", ""), ("B", ""), ("Wrap", "wrap"), ("Small", "")
    ]  # fmt: skip
    assert found[0].tokens == 103


@pytest.mark.parametrize(
    ("text", "tool"),
    [
        ("<important>\nx\n</important>", ""),
        ("<boost-guidelines>\nx\n</boost-guidelines>", "boost-guidelines"),
        ("<!-- BEGIN Beads -->\nx\n<!-- END Beads -->", "Beads"),
    ],
)
def test_a_block_names_its_tool_unless_it_is_the_users_own_tag(text, tool):
    assert documents({"CLAUDE.md": text})[0].tool_at(1) == tool


@pytest.mark.parametrize(
    ("rule", "text", "corrected"),
    [
        ("Run `uv run tox`, not `tox`.", "```sh\ntox -q  # all\n```", "uv run tox -q  # all"),
        ("`rg` has no `--stat` option; leave it out.", "Run `rg x --stat`.", "Run `rg x`."),
        ("Use `a.yaml`; there is no `a.yml`.", "- See `a.yml`.", "- See `a.yaml`."),
        ("Run `go test`, not `w go test`.", "Always prefix commands with `w`.",
         "Always prefix commands with `w`. But run `go test`, not `w go test`."),
        ("Run `go test`, not `w go test`: `w` has no `go` subcommand.", "Run `w go vet`.",
         "Run `go vet`."),
        ("Never run `tox -p`.", "```sh\ntox -p\n```", "tox -p  # But never run `tox -p`."),
        ("Never run `tox -p`.", "| a | b |\n|-|-|\n| `tox -p` | all |",
         "| `tox -p` | all (But never run `tox -p`.) |"),
        ("Never run `tox -p`.", "```sh\ntox -p  # But never run `tox -p`.\n```", None),
        ("Run `uv run tox`, not `tox`.", "Run `uv run tox`.", None),
        ("Run `uv run tox`, not `tox`.", "Never run `tox` as root.", None),
        ("Run `uv run tox`, not `tox`.", "`tox` fails here; use `make`.", None),
    ],
)  # fmt: skip
def test_a_line_that_recommends_what_fails_is_corrected(rule, text, corrected):
    finding = Finding(key="", kind=Kind.GOTCHA, rule=rule, title="", problem="", evidence=())
    lesson = SimpleNamespace(
        id=1,
        finding=finding,
        project=Project(1, Path("/app")),
        peak=80,
        is_offered=True,
        submitted=False,
    )
    found = against_lesson(documents({"CLAUDE.md": text}), lesson)
    assert [each.fix.new for each in found] == [(corrected,)] * bool(corrected)
