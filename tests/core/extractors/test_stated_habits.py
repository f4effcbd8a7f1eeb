"""What people ask for in session after session."""

from datetime import timedelta

import msgspec
import pytest

from signkeeper.core.domain.session import Channel
from signkeeper.core.extractors.stated import EXTRACTOR
from tests.support.sessions import ROOT, edited, findings, said, session


def found(*messages):
    return findings(EXTRACTOR, *(session(said(text)) for text in messages))


def days_apart(*messages):
    dated = ((said(text), timedelta(days=2 * day)) for day, text in enumerate(messages))
    return [session(msgspec.structs.replace(one, at=one.at + gap)) for one, gap in dated]


@pytest.mark.parametrize(
    ("messages", "rule"),
    [
        pytest.param(
            [
                "commit and update the glossary",
                "commit this, and update the GLOSSARY",
                "can you update the glossary too?",
            ],
            "When committing, update the GLOSSARY.",
            id="a rider",
        ),
        pytest.param(
            [
                "fix the crash. also update the style guide",
                "update the styleguide accordingly",
                "did you update the styleguide?",
            ],
            "When making a change, update the styleguide.",
            id="one name spelled two ways, and a reminder put as a question",
        ),
        pytest.param(
            ["also add a benchmark", "add a benchmark too", "add a benchmark as well"],
            "Add a benchmark without waiting to be asked.",
            id="a rider that not every change needs",
        ),
        pytest.param(
            ["push and open a stacked PR", "raise a stacked PR please", "open a stacked PR"],
            "Open pull requests as stacked PRs.",
            id="the manner of a task",
        ),
        pytest.param(
            ["open a PR against develop", "create a PR to develop", "open a PR against develop"],
            "When opening a PR, open it against develop.",
            id="where it goes",
        ),
        pytest.param(
            ["commit with a sign-off", "commit with a sign-off", "please commit with sign-off"],
            "Commit with a sign-off.",
            id="how to commit",
        ),
        pytest.param(
            ["tidy the parser. don't commit", "add a cache, but do not commit", "don't commit"],
            "Do not commit unless asked.",
            id="a prohibition",
        ),
        pytest.param(
            ["create a branch first", "make a branch first please", "create a branch first"],
            "Create a branch first.",
            id="an order of work",
        ),
        pytest.param(
            ["verify the form with puppeteer", "verify it using puppeteer", "use puppeteer"],
            "When checking a change, use puppeteer.",
            id="a tool named in passing",
        ),
        pytest.param(
            ["the commit message should be in English", "commit in English", "commit in English"],
            "The commit message should be in English.",
            id="a wish that is no order",
        ),
        pytest.param(
            ["haz commit y actualiza el glosario"] * 2 + ["actualiza también el glosario"],
            "Al hacer commit, actualiza el glosario.",
            id="Spanish",
        ),
        pytest.param(
            ["バグを修正して、用語集も更新して", "用語集も更新してください", "用語集も更新して"],
            "変更したときは、用語集も更新してください。",
            id="Japanese",
        ),
        pytest.param(
            ["用中文回答", "解释这个函数，用中文回答", "请用中文回复"], "用中文回答。", id="Chinese"
        ),
        pytest.param(
            ["로그인 수정하고 문서도 업데이트해줘", "문서도 업데이트해줘", "문서도 갱신해줘"],
            "변경할 때마다 문서도 업데이트해줘.",
            id="Korean",
        ),
    ],
)
def test_what_is_asked_for_in_three_sessions_is_a_lesson(messages, rule):
    [finding] = found(*messages)
    assert (finding.rule, finding.proven, len(finding.evidence)) == (rule, True, 3)


@pytest.mark.parametrize(
    "task",
    [
        "commit and push",
        "fix the failing tests",
        "review the PR comments",
        "commit, then deploy to staging",
        "run the importer",
        "use the release skill",
        "update the homepage",
        "use the second one",
        "fix it and use the recommended approach",
        "commit the lockfile",
        "don't push yet",
        "commit with --no-verify",
        "don't run the tests",
        "内容を確認して修正してください",
        "提交代码并推送",
        "커밋하고 푸시해줘",
    ],
)
def test_a_task_is_no_lesson_however_often_it_is_set(task):
    assert found(*[task] * 4) == []


def test_a_topic_that_many_tasks_share_is_no_lesson():
    parts = "paging to the invoice list", "an invoice currency column", "an invoice reminder job"
    assert found(*(f"also add {part}" for part in parts)) == []


def test_a_habit_keeps_the_reason_that_someone_gave():
    [finding] = found("go on, use ripgrep", "ok, use ripgrep because grep is slow", "use ripgrep")
    assert (finding.rule, finding.title) == ("Use ripgrep because grep is slow.", "Use ripgrep")


def test_an_everyday_thing_is_a_lesson_when_it_is_forbidden():
    assert found(*["add comments"] * 3) == []
    assert [one.rule for one in found(*["don't add comments"] * 3)] == [
        "Do not add comments unless asked."
    ]


def test_one_session_makes_no_habit():
    assert findings(EXTRACTOR, session(*(said("open a stacked PR") for _ in range(4)))) == []


def test_a_request_that_follows_the_agents_edits_is_a_rider():
    def sessions(*steps):
        return [session(*steps, said("add a test")) for _ in range(3)]

    assert findings(EXTRACTOR, *sessions()) == []
    [finding] = findings(EXTRACTOR, *sessions(edited("app.py")))
    assert (finding.rule, finding.proven) == ("When making a change, add a test.", False)


def test_words_count_wherever_they_were_typed():
    channels = Channel.QUEUED, Channel.REFUSAL, Channel.ANSWER
    sessions = [session(said("open a stacked PR", channel=channel)) for channel in channels]
    assert [len(finding.evidence) for finding in findings(EXTRACTOR, *sessions)] == [3]


def test_opposite_requests_are_not_merged_and_the_later_habit_stands():
    [finding] = found(*["go on, use snapshots"] * 3, *["don't use snapshots"] * 3)
    assert finding.rule == "Do not use snapshots."
    assert {one.quote for one in finding.evidence} == {"do not use snapshots"}


def test_a_statement_ends_a_habit():
    [finding] = found(*["go on, use snapshots"] * 3, "never use snapshots")
    assert finding.rule == "Never use snapshots."


def test_a_scripted_prompt_counts_once():
    script = (
        "Take the next open item from the queue and implement it in full, with no questions. "
        "When it works, record the outcome in the queue. Commit and update the glossary."
    )
    assert findings(EXTRACTOR, *days_apart(*[script] * 5)) == []


def test_a_message_sent_again_for_a_second_try_counts_once():
    message = "the export is wrong for leap years. fix it, and use the calendar helper"
    assert found(message, message) == []
    assert len(findings(EXTRACTOR, *days_apart(message, message))) == 1


def test_a_refrain_in_an_unlisted_language_is_offered_but_is_no_card():
    tasks = "Napraw błąd logowania.", "Dodaj eksport plików.", "Usuń stary moduł."
    [finding] = found(*(f"{task} Odpowiadaj po polsku." for task in tasks))
    assert (finding.rule, finding.proven) == ("Odpowiadaj po polsku.", False)


def test_the_key_holds_as_evidence_grows():
    messages = ["open a stacked PR", "raise a stacked PR", "always open a stacked PR"]
    assert {found(*messages[:count])[0].key for count in (2, 3)} == {"stated:pr:stack"}


def test_only_clauses_that_can_matter_are_kept():
    message = said("The import crashes on row nine. Why is that? Fix it, and update the glossary.")
    notes = EXTRACTOR.observe(session(message), ROOT)
    assert [note.text for note in notes] == ["update the glossary"]
