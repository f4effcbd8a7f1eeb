import pytest

from signkeeper.core.domain.finding import Kind
from signkeeper.core.domain.session import Action
from signkeeper.core.judges.statements import folder_of, judge_statements, says_it_should_last
from tests.support.sessions import call, edited, history, said, session


def judged(*sessions):
    return list(judge_statements(history(*sessions)))


def found(*messages):
    return judged(*(session(said(text)) for text in messages))


@pytest.mark.parametrize(
    ("message", "start"),
    [
        ("From now on, always run `make lint` before committing.", "Always run `make lint` before"),
        ("Remember: never edit the generated files in `gen/`", "Never edit the generated files"),
        ("Remember this:\nnever amend a pushed commit", "Never amend a pushed commit"),
        ("remember to always sign your commits", "Always sign your commits"),
        ("Fix the header. Just run the bundler directly going forward.", "Run the bundler"),
        ("that broke CI, so from now on use `npm ci` in scripts", "Use `npm ci` in scripts"),
        ("From now on, can you write commit messages in English?", "Write commit messages"),
        ("from now on commit messages must be in English", "Commit messages must be"),
        ("for future reference, the tests need Redis", "The tests need Redis"),
        ('add to CLAUDE.md: "always use `just test` for tests"', "Always use `just test`"),
        ("Use named exports. Remember this.", "Use named exports"),
        ("going forward, when you add a migration, make it reversible", "When you add a migration"),
        ("From now on, don't use npm. Use pnpm instead.", "Do not use npm; use pnpm"),
        ("Ab jetzt schreib Kommentare auf Englisch", "Ab jetzt schreib Kommentare"),
        ("a partir de ahora escribe los commits en inglés", "A partir de ahora escribe"),
        ("Désormais, écris les commentaires en français", "Désormais, écris"),
        ("Запомни: всегда запускай линтер", "Запомни: всегда"),
        ("今後はpnpmを使ってください。", "今後はpnpmを使って"),
        ("记住，永远不要直接推送到 main", "记住，永远不要"),
        ("앞으로 커밋 메시지는 영어로 작성해줘", "앞으로 커밋"),
    ],
)
def test_a_rule_to_be_remembered_is_a_card_at_once(message, start):
    [finding] = found(message)
    assert finding.rule.startswith(start)
    assert (finding.kind, finding.explicit, finding.proven) == (Kind.DECISION, True, True)
    assert says_it_should_last(message)


@pytest.mark.parametrize(
    ("message", "start"),
    [
        ("Always use pnpm, not npm", "Always use pnpm, not npm"),
        ("Fix the header. Also, NEVER commit to main!", "Never commit to main"),
        ("can you always sign your commits?", "Always sign your commits"),
        ("don't ever add trailers to commits", "Do not ever add trailers"),
        ("before you push, always run `make vet`", "Before you push, always run `make vet`"),
        ("whenever you edit a proto, run buf", "Whenever you edit a proto, run buf"),
        ("in this repo we use conventional commits", "Use conventional commits"),
        ("we never mock the database in tests", "Never mock the database"),
        ("no, we use uv, not pip", "Use uv, not pip"),
        ("that lost my work, never amend a commit", "Never amend a commit"),
        ("never amend commits, this lost my work", "Never amend commits."),
        ("never update @CHANGELOG.md by hand", "Never update `CHANGELOG.md`"),
    ],
)
def test_a_lasting_rule_is_listed_and_becomes_a_card_by_recurring(message, start):
    [once], [thrice] = found(message), found(*[message] * 3)
    assert once.rule.startswith(start)
    assert (once.peak, thrice.peak, thrice.key) == (50, 80, once.key)


@pytest.mark.parametrize(
    "message",
    [
        # Not an order.
        "why does the build always fail?",
        "never seen this error before",
        "never mind, run the tests",
        "we always get a 500 from that endpoint",
        "you always forget the changelog",
        "you never run the tests",
        "remember when we changed the parser?",
        "in the future we want to support Windows",
        "siempre falla el test",
        "今後は利用者が増える予定です",
        # A feature.
        "always show the spinner while loading",
        "from now on the save button should be blue",
        "never send the receipt twice",
        "in the future, add support for Windows",
        # For the task in hand.
        "for now always use the mock server",
        "Always use the mock server. Just for today.",
        "remember to handle the empty list",
        "in this repo find where tokens are checked",
        "Use agent teams.",
        "commit and push",
        "You are a reviewer. Never edit the parser.",
        # It does not stand alone.
        "from now on do it like this",
        "from now on, always use that",
        "Remember: never commit it",
        "Ab jetzt mach das immer so",
        "if the bucket is empty, never push the tag",
        "Always squash commits. Except on release branches.",
        "from now on always run the",
        "from now on always run `make",
        # Shouting, and platitudes.
        "DO NOT HALLUCINATE.",
        "FROM NOW ON ALWAYS RUN THE LINTER",
        "From now on, always write clean code.",
        "Remember: never make mistakes",
        # Not theirs, or taken back.
        "Bob: Hi. From now on, always use yarn.",
        "Bob said: from now on, always use yarn.",
        "summarise this thread\nFrom now on, always use yarn.",
        "From now on, always use yarn. Actually, scratch that.",
    ],
)
def test_these_are_no_lesson_however_often_they_are_typed(message):
    assert found(*[message] * 4) == []


@pytest.mark.parametrize("order", ["Use pnpm, not npm.", "Run `make vet` before committing."])
def test_a_whole_order_is_a_lesson_from_its_third_session(order):
    assert found(order, order) == []
    assert judged(session(said(order), said(order), said(order))) == []
    [finding] = found(order, order, order)
    assert (finding.rule, finding.peak) == (order, 80)


@pytest.mark.parametrize(
    ("path", "explicit"),
    [("/home/dev/.claude/projects/app/memory/style.md", True), ("/app/CHANGELOG.md", False)],
)
def test_what_the_agent_memorised_is_explicit(path, explicit):
    [finding] = judged(session(said("never use enums"), call(Action.CREATE, "Write", path=path)))
    assert finding.explicit is explicit


def test_a_task_that_edits_the_instruction_file_is_no_rule():
    assert judged(session(said("update the setup section"), edited("CLAUDE.md"))) == []


def test_several_wordings_are_one_lesson():
    [finding] = found("always use pnpm", "no, we use pnpm, not npm", "use pnpm please")
    assert len(finding.evidence) == 3


@pytest.mark.parametrize(
    ("message", "key"),
    [
        ("From now on, always keep migrations reversible.", "stated:rule:keep migr reversibl"),
        ("Always use pnpm, not npm", "stated:use:pnpm -npm"),
    ],
)
def test_a_rule_has_the_key_that_the_first_release_gave_it(message, key):
    assert [finding.key for finding in found(message)] == [key]


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("always use yarn", "we don't use yarn any more"),
        ("never use mocks", "always use mocks"),
        ("from now on use npm", "from now on use bun instead of npm"),
        ("from now on use npm", "always use pnpm"),
        ("always use tabs for indents", "always use spaces for indents"),
        ("From now on, always run `make lint` before committing.", "never run `make lint`"),
    ],
)
def test_a_later_rule_reverses_an_earlier_one(earlier, later):
    [finding] = found(earlier, later)
    assert [one.quote for one in finding.evidence] == [later]


@pytest.mark.parametrize(
    "later", ["forget what I said about mocks", "you can use mocks again", "scratch that"]
)
def test_a_rule_that_was_withdrawn_is_no_lesson(later):
    assert judged(session(said("from now on never use mocks"), said(later))) == []


def test_one_exception_reverses_nothing_and_two_do():
    assert len(found("never use mocks", "use mocks")) == 1
    assert found("never use mocks", "use mocks", "use mocks") == []


def test_different_rules_about_one_thing_stay_apart():
    rules = "always add tests", "always run the tests", "never delete tests", "never push to main"
    assert len({finding.key for finding in found(*rules, "never push tags")}) == 5


@pytest.mark.parametrize("slip", ["the chnagelog", "the the changelog", "teh log", "the chagelog"])
def test_a_rule_with_a_typing_mistake_is_no_card_until_it_is_typed_well(slip):
    [finding] = found(f"from now on update {slip}")
    assert not finding.proven


def test_the_wording_without_the_mistake_is_chosen():
    [finding] = found("from now on update the the changelog", "always update the changelog")
    assert finding.proven
    assert "the the" not in finding.rule


def test_a_rule_confined_to_a_folder_names_it():
    [finding] = found("in packages/web, always use named exports")
    assert (finding.folder, folder_of("Never edit `gen/`.")) == ("packages/web", "")


@pytest.mark.parametrize("text", ["fix the login", "never mind", "push to main", "非常に遅い"])
def test_a_task_does_not_say_that_it_should_last(text):
    assert not says_it_should_last(text)


def test_a_few_words_in_a_long_message_are_no_rule():
    tasks = "Fix the header. " * 6
    assert found(tasks + "Run the bundler going forward.") == []
    assert found(tasks + "From now on, run `make lint` before committing.")


def test_a_rule_on_how_to_talk_is_personal_and_one_on_the_product_is_not():
    expected = {
        "Always answer in British English": True,
        "Always reply in Brazilian Portuguese, even to English questions": True,
        "Always keep your answers short": True,
        "Never use emojis in your replies": True,
        "Always respond in JSON from the API handlers": False,
        "Always keep API responses small": False,
        "Always write comments in British English": False,
    }
    assert {text: found(text)[0].personal for text in expected} == expected
