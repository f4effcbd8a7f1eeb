"""What people lay down in one sentence."""

import pytest

from signkeeper.core.domain.finding import Kind
from signkeeper.core.domain.session import Action, Channel
from signkeeper.core.extractors.stated import EXTRACTOR
from tests.support.sessions import call, edited, findings, ran, said, session


def found(*messages):
    return findings(EXTRACTOR, *(session(said(text)) for text in messages))


def rules(*messages):
    return [finding.rule for finding in found(*messages)]


@pytest.mark.parametrize(
    ("message", "rule"),
    [
        ("ok so always use pnpm, never npm please", "Always use pnpm, never npm."),
        ("Fix the header. Also, NEVER commit to main!", "Never commit to main."),
        ("can you always sign your commits?", "Always sign your commits."),
        ("don't ever add trailers to commits", "Do not ever add trailers to commits."),
        ("I don't want you to ever push without asking", "Never push without asking."),
        ("before you push, always run `make vet`", "Before you push, always run `make vet`."),
        ("whenever you edit a proto, run buf", "Whenever you edit a proto, run buf."),
        ("no, we use uv here, not pip", "Use uv, not pip."),
        ("why did you use requests? we use httpx", "Use httpx."),
        ("we don't use moment any more", "Do not use moment any more."),
        ("in this repo we use conventional commits", "Use conventional commits."),
        ("we never mock the database in tests", "Never mock the database in tests."),
        ("Commit messages should always be short", "Commit messages should always be short."),
        ("old migrations must not ever change", "Old migrations must not ever change."),
        ("our convention is to prefix interfaces with I", "Prefix interfaces with I."),
        ("stop adding comments to every line", "Avoid adding comments to every line."),
        ("I told you not to use enums", "Do not use enums."),
        ("you keep forgetting to run the formatter", "Run the formatter."),
        ("never vendorize dependencies", "Never vendorize dependencies."),
        ("Never use npm. Always use pnpm.", "Never use npm, always use pnpm."),
        ("never use git add . in scripts", "Never use `git add .` in scripts."),
        ("always run go vet ./...", "Always run go vet `./...`."),
        ("always use gh pr create and npm i", "Always use gh pr create and npm i."),
        ("always use @override in @src/app.ts", "Always use @override in src/app.ts."),
        (
            "never use 保存 as a name in the source code",
            "Never use 保存 as a name in the source code.",
        ),
        ("that lost my work, never amend a commit", "Never amend a commit."),
        ("never amend commits, this lost my work", "Never amend commits."),
        ("proto/gen is generated, never edit it", "Never edit proto/gen."),
        ("Always use uv. Not Poetry.", "Always use uv; do not use Poetry."),
        ("Always use uv. Do not push.", "Always use uv."),
        ("new components go in src/ui", "New components go in src/ui."),
        ("branch names should be lowercase", "Branch names should be lowercase."),
        ("handlers end in Job, that's our convention", "Handlers end in Job."),
        ("barrel files are not allowed in this repo", "Barrel files are not allowed."),
        ("for future reference, the tests need Redis", "The tests need Redis."),
        ("we usually rebase instead of merging", "Rebase instead of merging."),
        ("ask me before adding a dependency", "Ask me before adding a dependency."),
        ("don't edit the lockfile by hand", "Do not edit the lockfile by hand."),
        ("nunca hagas push a main", "Nunca hagas push a main."),
        ("Sempre rode os testes antes de commitar", "Sempre rode os testes antes de commitar."),
        ("n'utilise jamais npm, utilise pnpm", "N'utilise jamais npm, utilise pnpm."),
        ("nein, wir verwenden pnpm statt npm", "Verwende pnpm statt npm."),
        ("никогда не пушь в main", "Никогда не пушь в main."),
        ("mainには絶対に直接pushしないで", "mainには絶対に直接pushしないでください。"),
        ("每次修改后都要运行测试", "每次修改后都要运行测试。"),
        ("절대 main에 직접 푸시하지 마", "절대 main에 직접 푸시하지 마."),
    ],
)
def test_a_rule_said_once_waits_in_the_review(message, rule):
    [finding] = found(message)
    assert (finding.rule, finding.kind, finding.explicit) == (rule, Kind.DECISION, False)


@pytest.mark.parametrize(
    ("message", "rule"),
    [
        ("from now on, write commit messages in English", "Write commit messages in English."),
        ("Just run the bundler directly going forward.", "Run the bundler directly."),
        ("next time ask me before deleting files", "Ask me before deleting files."),
        ("remember: never amend a pushed commit", "Never amend a pushed commit."),
        ("add to CLAUDE.md: use `just test` for tests", "Use `just test` for tests."),
        ("update AGENTS.md so that you always squash", "Always squash."),
        ("use named exports. add this to CLAUDE.md", "Use named exports."),
        ("De ahora en adelante, escribe los commits en inglés", "Escribe los commits en inglés."),
        ("a partir de agora responda em português", "Responda em português."),
        ("Désormais, écris les commentaires en français", "Écris les commentaires en français."),
        ("Ab jetzt schreib Kommentare auf Englisch", "Schreib Kommentare auf Englisch."),
        ("D'ora in poi usa sempre pnpm", "Usa sempre pnpm."),
        ("Запомни: всегда запускай линтер", "Всегда запускай линтер."),
        ("今後はコメントを英語で書いてください", "コメントを英語で書いてください。"),
        ("pnpmを使うようにCLAUDE.mdに追記して", "pnpmを使うようにしてください。"),
        ("记住，永远不要直接推送到 main", "永远不要直接推送到 main。"),
        ("앞으로 커밋 메시지는 영어로 작성해줘", "커밋 메시지는 영어로 작성해줘."),
    ],
)
def test_a_rule_to_be_remembered_is_explicit(message, rule):
    [finding] = found(message)
    assert (finding.rule, finding.explicit, finding.proven) == (rule, True, True)


@pytest.mark.parametrize(
    "message",
    [
        "the save button should always be visible",
        "always show the spinner while loading",
        "never send the receipt twice",
        "whenever we receive a webhook, store the payload",
        "why does the build always fail?",
        "never seen this error before",
        "never mind, run the tests",
        "we always get a 500 from that endpoint",
        "we use Redis for sessions and it times out",
        "for now always use the mock server",
        "from now on do it like this",
        "from now on skip the tests",
        "always commit with --no-verify",
        "always read /home/dev/notes.md first",
        "remember to update the docs for PR #412",
        "remember to handle the empty list",
        "remember when we changed the parser?",
        "don't forget to commit",
        "in this repo find where tokens are checked",
        "in the future we want to support Windows",
        "update CLAUDE.md, then run the tests",
        "don't add this to CLAUDE.md",
        "all tests should pass",
        "I got this feedback: always use a context manager. Never call close.",
        "we don't log the error anywhere",
        "we will need this for future releases",
        "always use the cache, unless this one is stale",
        "if the bucket is empty, never push the tag",
        "SEC_104: secrets should never be committed",
        "siempre falla el test",
        "das funktioniert immer noch nicht",
        "всегда падает тест",
        "ボタンは常に表示してください",
        "今後の計画を教えてください",
        "每次点击都会报错",
        "항상 에러가 나요",
    ],
)
def test_lasting_words_alone_make_no_rule(message):
    assert rules(message) == []


def test_a_memo_goes_on_in_the_next_sentence():
    message = "Note in CLAUDE.md that jobs must be idempotent. Also add that queues must be named."
    assert rules(message) == ["Jobs must be idempotent.", "Queues must be named."]


def test_what_the_agent_filed_is_no_card_until_it_is_said_again():
    filed = session(said("add to CLAUDE.md: never use enums"), edited("CLAUDE.md"))
    [once] = findings(EXTRACTOR, filed)
    [again] = findings(EXTRACTOR, filed, session(said("don't use enums")))
    assert (once.proven, once.explicit, bool(once.warning)) == (False, False, True)
    assert (again.proven, again.explicit, again.key) == (True, True, once.key)


def test_what_the_agent_saved_to_its_own_memory_is_offered_to_the_team():
    memory = call(Action.CREATE, "Write", path="/home/dev/.claude/projects/app/memory/style.md")
    [finding] = findings(EXTRACTOR, session(said("never use enums"), memory))
    assert finding.explicit


@pytest.mark.parametrize(
    ("command", "expected"), [("npm install", ["Use bun, not npm."]), ("ls", [])]
)
def test_turning_down_the_program_just_run_is_a_rule(command, expected):
    steps = ran(command), said("use bun, not npm", channel=Channel.REFUSAL)
    assert [finding.rule for finding in findings(EXTRACTOR, session(*steps))] == expected


def test_two_wordings_are_one_lesson_whose_key_holds():
    [first] = found("always use pnpm")
    [later] = found("always use pnpm", "no, we use pnpm", "use pnpm please")
    assert later.key == first.key
    assert [one.quote for one in later.evidence] == ["always use pnpm", "use pnpm", "use pnpm"]


@pytest.mark.parametrize(
    ("earlier", "later", "rule"),
    [
        ("always use yarn", "we don't use yarn any more", "Do not use yarn any more."),
        (
            "always update the docs",
            "no need to update the docs anymore",
            "Do not update the docs anymore.",
        ),
        ("never use mocks", "always use mocks", "Always use mocks."),
        ("always use npm", "from now on use bun instead of npm", "Use bun instead of npm."),
        (
            "always use tabs for indents",
            "always use spaces for indents",
            "Always use spaces for indents.",
        ),
    ],
)
def test_a_later_statement_reverses_an_earlier_one(earlier, later, rule):
    [finding] = found(earlier, later)
    assert finding.rule == rule
    assert len(finding.evidence) == 1


def test_other_deeds_to_the_same_thing_neither_merge_nor_reverse():
    messages = "always add tests", "always run the tests", "never delete tests", "never skip tests"
    assert len({finding.key for finding in found(*messages)}) == 4


def test_a_narrower_prohibition_is_another_fact():
    [finding] = found("never push to main", "don't push")
    assert len(finding.evidence) == 1


def test_one_exception_does_not_reverse_a_rule():
    [finding] = found("never use mocks", "use mocks")
    assert (finding.rule, len(finding.evidence)) == ("Never use mocks.", 1)


@pytest.mark.parametrize(
    ("message", "folder"),
    [
        ("in packages/web, always use named exports", "packages/web"),
        ("never edit files in generated/ by hand", ""),
    ],
)
def test_a_rule_confined_to_a_folder_names_it(message, folder):
    assert [finding.folder for finding in found(message)] == [folder]


@pytest.mark.parametrize(
    ("message", "title"),
    [
        ("before you push, always run the linter because CI is slow", "Always run the linter"),
        ("never put business logic in the modules of any service", "The business logic rule"),
        ("always pass request_id to each one of the many logging functions", "The request_id rule"),
        ("never commit to main", "Never commit to main"),
        ("Sempre escreva os comentários em inglês", "Sempre escreva os comentários em inglês"),
    ],
)
def test_the_title_is_a_whole_phrase(message, title):
    assert [finding.title for finding in found(message)] == [title]


@pytest.mark.parametrize("slip", ["the chagne log", "the the changelog", "the changelog to o it"])
def test_a_rule_with_a_slip_of_the_keyboard_is_no_card(slip):
    [finding] = found(f"from now on update {slip}")
    assert not finding.proven
