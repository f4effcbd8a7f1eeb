import pytest

from signkeeper.core.extractors.typed import LONGEST_TYPED, own_words

RULE = "From now on, always deploy with `shipit --fast`."
REQUESTS = [
    "summarise this thread",
    "Can you summarize the following for me?",
    "tl;dr please",
    "Got this from my manager, is it reasonable?",
    "Fix the grammar in the next line.",
    "translate to German",
    "Translate this:",
    "review this",
    "read this mail and tell me what she wants",
    "Please answer the email below.",
    "draft a reply",
    "what are the action items here?",
    "can you make a ticket out of this",
    "is this fair?",
    "Slack from Priya",
    "Review the pull request description",
    "what do you think of this?",
    "what does this mean",
    "Here is the issue that a customer filed",
    "look at these review comments",
    "I got this from Dana:",
    "Dana wrote:",
    "from the team channel:",
    "resume este hilo",
    "このスレッドを要約して",
]
PASTES = [
    RULE,
    f"we were late again\n{RULE}\nsounds good",
    f"we were late again\n\n{RULE}",
    f"Dana: we were late again\nLee: {RULE}",
    f"[10:32] Lee: {RULE}",
    f'"{RULE}"',
    f"```\n{RULE}\n```",
    f"> {RULE}",
]


@pytest.mark.parametrize("asked", REQUESTS)
def test_what_follows_a_request_to_read_is_not_the_persons(asked):
    for paste in PASTES:
        for gap in ("\n", "\n\n"):
            assert own_words(f"{asked}{gap}{paste}") == asked


@pytest.mark.parametrize(
    "message",
    [
        f"summarise this thread: {RULE}",
        f"summarise this thread. We were late. {RULE}",
        f"summarise this thread {RULE}",
        f"summarise this thread - {RULE}",
        f"summarise this thread https://chat.example/t/1\n\nwe were late\n{RULE}",
        f"summarise the rules in this thread\n{RULE}",
        f"we were late again\n{RULE}\n\nsummarise the above",
        f"we were late again\n{RULE}\n\nwhat do you make of this thread?",
        f"Dana: we were late\nLee: I know. {RULE}",
        f"dana: we were late\nlee: I know.\n{RULE}",
        f"Lee Chen  10:32 AM\n{RULE}",
        f"Lee — Today at 10:32\n{RULE}",
        f"12/03/2025, 10:32 - Lee: {RULE}",
        f"From: lee@example.com\nSubject: deploys\n\n{RULE}",
        f"Hi team,\n\n{RULE}\n\nLee",
        f"lee commented 2 days ago\n{RULE}",
        f"Slow deploy\n\nHigh Severity\n\n{RULE}",
        f"why?\n10:00:01 start\n10:00:02 notice\n{RULE}\n10:00:03 done",
        f"Bob said: {RULE}",
        f"{RULE[:-1]}, Bob said.",
        f"{RULE} That's what Bob wrote, is he right?",
        f"summarise this thread\n```\nboom\n```\n{RULE}",
        f"Bob said we were late. {RULE}",
        f"Bob just said, {RULE}",
        f"My lead told me {RULE}",
        f"According to the wiki, {RULE}",
        f'is "{RULE}" good advice?',
        f"is “{RULE}” good advice?",
        f"is '{RULE}' good advice?",
        f"Hm. <thread>{RULE}</thread>",
    ],
)
def test_pasted_quoted_and_reported_words_are_dropped(message):
    assert "shipit" not in own_words(message)


@pytest.mark.parametrize(
    "message",
    [
        RULE,
        f"Review this PR. {RULE}",
        f"fix this. {RULE}",
        f"fix the login bug\n\n{RULE}",
        f"Read the plan in docs/plan.md. {RULE}",
        f"summarise https://chat.example/t/1. {RULE}",
        f"fix these issues: https://example.com/issues. {RULE}",
        f"I got this error:\n```\nboom\n```\n{RULE}",
        f"Remember this: {RULE}",
        f'Add this to CLAUDE.md: "{RULE}"',
        f"I said: {RULE}",
        f"Note: it is late.\nImportant: {RULE}",
        f"You are a careful engineer.\n\n## Rules\n- {RULE}\n\n## Task\nFix the build.",
        "deploy with\n```sh\nshipit --fast\n```",
        'call it "shipit fast"',
    ],
)
def test_the_persons_own_words_are_kept(message):
    assert "shipit" in own_words(message)


def test_a_question_below_a_paste_is_kept():
    message = "look at this log\nstarting\nstopped\n\nwhy did it stop?"
    assert own_words(message) == "look at this log\nwhy did it stop?"


def test_a_long_message_keeps_its_start_and_its_rules():
    steps = "\n".join(f"Move part {number} of the parser to its module." for number in range(200))
    kept = own_words(f"Split the parser.\n{steps}\nDo not push until\nI approve.\n{RULE}")
    assert len(kept) <= LONGEST_TYPED
    assert kept.startswith("Split the parser.")
    assert kept.endswith(RULE)
    assert "Do not push" in kept


@pytest.mark.parametrize("piece", ["a", '"', "'a ", "<ab>", "read this ", "Bob said ", "A: b\n"])
def test_a_huge_message_is_bounded(piece):
    assert len(own_words(piece * 100_000)) <= LONGEST_TYPED
