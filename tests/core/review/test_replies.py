"""What a reply to a card is taken to mean."""

from datetime import UTC, datetime

import pytest

from signkeeper.core.review.replies import Meaning, is_only_a_remark, read_reply, read_wording

RULE = "Run `bun run test`, not `rtk bun run test`."
NOW = datetime.now(UTC)

MEANINGS = {
    Meaning.APPROVE: "y|Yes!|ok, thanks|Looks good to me|👍🏽|👍👍|ship it|sure, go ahead|да",
    Meaning.REJECT: "no|Nope.|no thanks|nooo|👎|reject it|nein",
    Meaning.LATER: "not now|No, not now|maybe later|skip|not yet, I'm busy|remind me later",
    Meaning.UNDO: "undo|oops, undo that|no wait, revert",
    Meaning.REMOVE: "remove it|yes, delete it|drop",
    Meaning.KEEP: "keep it|no, keep it|actually leave it as it is",
    Meaning.NOTHING: "thanks|never mind|cancel|oh never mind|oops wrong button",
    Meaning.QUESTION: "why|is this right?|ok?|not now?|what does this mean|ok so what is rtk",
    Meaning.UNSURE: (
        "yes, but only in CI|ok but shorter|no, use `bun test`|no, wait|no, it should say bun test"
        "|nope, put it in the global file|not now, after the release|Later, run the linter"
        "|no, tomorrow"
        "|no, just say bun|no, don't use rtk|no, why would it?|approve, then push"
    ),
    Meaning.UNKNOWN: (
        "rtk is gone now|no rtk is gone|No mocks in tests|no problem|don't think so|hmm|not sure"
        "|Use the other file|Never seen this|Run it by the team|do it if tests pass|yesterday"
        "|Don't like the wording|nobody uses rtk|use your judgement|skip the slow tests"
    ),
}


@pytest.mark.parametrize("meaning", MEANINGS, ids=lambda meaning: meaning.name)
def test_a_reply_is_given_a_meaning_only_if_all_of_it_is_clear(meaning):
    read = {text: read_reply(text, rule=RULE, now=NOW) for text in MEANINGS[meaning].split("|")}
    assert {text: reply for text, reply in read.items() if reply.meaning != meaning} == {}


@pytest.mark.parametrize(
    ("text", "meaning", "kept"),
    [
        ("no, rtk is gone now", Meaning.REJECT, "rtk is gone now"),
        ("Nah - we dropped rtk", Meaning.REJECT, "we dropped rtk"),
        ("no thanks, too obvious", Meaning.REJECT, "too obvious"),
        ("no because rtk is gone", Meaning.REJECT, "because rtk is gone"),
        ("👎 rtk is gone", Meaning.REJECT, "rtk is gone"),
        ("No we dropped it", Meaning.REJECT, "we dropped it"),
        ("reject too obvious", Meaning.REJECT, "too obvious"),
        ("reject: we dropped it", Meaning.REJECT, "we dropped it"),
        ("not needed anymore", Meaning.REJECT, "not needed anymore"),
        ("we already have this", Meaning.REJECT, "we already have this"),
        ("Wrong, rtk works", Meaning.REJECT, "Wrong, rtk works"),
        ("remind me next week", Meaning.LATER, "next week"),
        ("not now, ask me in 3 days please", Meaning.LATER, "in 3 days"),
        ("tomorrow", Meaning.LATER, "tomorrow"),
        ("later 1w", Meaning.LATER, "1w"),
        ("Never put `rtk` before bun.", Meaning.REWORD, "Never put `rtk` before bun."),
        ("Don't wrap test runs", Meaning.REWORD, "Don't wrap test runs"),
        ("Keep `rtk` away from bun.", Meaning.REWORD, "Keep `rtk` away from bun."),
        ("Start each test run plainly.", Meaning.REWORD, "Start each test run plainly."),
        ('change it to "No rtk here"', Meaning.REWORD, "No rtk here"),
        ("Title: Plain bun", Meaning.REWORD, "Title: Plain bun"),
    ],
)
def test_the_reason_the_time_or_the_wording_is_kept(text, meaning, kept):
    assert read_reply(text, rule=RULE, now=NOW) == (meaning, kept)


@pytest.mark.parametrize(
    ("text", "expected"),
    [("good catch", True), ("long overdue", True), ("but shorter", False), ("globally", False)],
)
def test_words_after_an_approval_may_ask_for_a_change(text, expected):
    assert is_only_a_remark(text, NOW) == expected


def test_a_long_run_of_emoji_is_read_without_trying_every_split():
    assert read_reply("👍" * 70 + "x", rule=RULE, now=NOW).meaning == Meaning.UNSURE


AFTER_EDIT = {
    Meaning.NOTHING: "oops wrong button|actually leave it as it is|sorry, misclick|go back|keep it",
    Meaning.UNSURE: "hmm|no|undo|fat fingers|let me think|wait, the test is fine|that was the cat",
    Meaning.REWORD: "Tests run with plain bun|No `rtk` here|Never wrap bun|Title: Plain bun",
}


@pytest.mark.parametrize("meaning", AFTER_EDIT, ids=lambda meaning: meaning.name)
def test_after_edit_only_what_reads_as_wording_becomes_the_rule(meaning):
    texts = AFTER_EDIT[meaning].split("|")
    read = {text: read_wording(text, rule=RULE, now=NOW).meaning for text in texts}
    assert read == dict.fromkeys(texts, meaning)
