import pytest

from signkeeper.core.domain.session import Action
from signkeeper.core.extractors.tools import TOOLS
from tests.support.sessions import ROOT, call, edited, findings, ran, session

TICKET = "mcp__desk__open_ticket"
UUID = "0b0c0d0e-1111-2222-3333-444455556666"


def used(tool, error="", **arguments):
    return call(Action.OTHER, tool, failed=bool(error), output=error, arguments=arguments)


def retried(error, before, after, tool=TICKET):
    return session(
        used(tool, error, title="A b c d", **before), used(tool, title="A b c d", **after)
    )


def rules(*sessions):
    return [found.rule for found in findings(TOOLS, *sessions) if found.offered]


def no_skill():
    return used("Skill", "Unknown skill: stash", skill="stash")


@pytest.mark.parametrize(
    ("before", "after", "rule"),
    [
        (
            {"queue": "Shop", "tags": ["x"]},
            {"queue": "Retail"},
            "Pass `queue: Retail`, not `Shop`, to desk's `open_ticket`.",
        ),
        (
            {"parent": "SHOP-7"},
            {"parent": UUID},
            "Pass a UUID as `parent` to desk's `open_ticket`.",
        ),
        (
            {"body": "x"},
            {"text": "x"},
            "Name the argument `text`, not `body`, when calling desk's `open_ticket`.",
        ),
        (
            {"files": ["/tmp/a.png"]},
            {"files": [f"{ROOT}/a.png"]},
            "Pass an absolute path inside the project as `files` to desk's `open_ticket`.",
        ),
        ({}, {"limit": 20}, "Always pass `limit` to desk's `open_ticket`."),
        ({"tags": ["x"]}, {}, "Leave `tags` out when calling desk's `open_ticket`."),
    ],
)
def test_an_argument_that_is_refused_and_then_changed_is_one_lesson(before, after, rule):
    assert rules(retried("Bad request", before, after)) == []
    assert rules(*(retried("Bad request", before, after) for _ in range(2))) == [rule]


@pytest.mark.parametrize(
    ("error", "before", "after"),
    [
        pytest.param("Bad gateway", {}, {}, id="retried unchanged"),
        pytest.param("Request timed out", {}, {"wait": 60}, id="a blip"),
        pytest.param("InputValidationError: size", {"size": "9"}, {"size": 9}, id="the harness"),
        pytest.param("No such ticket", {"id": "SHOP-7"}, {"id": "SHOP-8"}, id="another ticket"),
        pytest.param("404", {"url": "https://a.test/x"}, {"url": "https://b.test/y"}, id="a page"),
    ],
)
def test_these_retries_teach_nothing(error, before, after):
    assert rules(*(retried(error, before, after) for _ in range(3))) == []


def test_a_session_that_gave_up_is_evidence_and_one_that_knew_is_clean():
    cured = [retried("Bad request", {"queue": "Shop"}, {"queue": "Retail"}) for _ in range(2)]
    gave_up = session(used(TICKET, "Bad request", queue="Shop"))
    knew = session(used(TICKET, queue="Retail"))
    [found] = findings(TOOLS, *cured, gave_up, knew)
    assert [seen.session for seen in found.evidence] == [one.id for one in (*cured, gave_up)]
    assert [seen.session for seen in found.clean] == [knew.id]


def test_an_unknown_skill_is_proven_by_the_command_that_replaced_it():
    gave_up = [session(no_skill()) for _ in range(2)]
    [early] = findings(TOOLS, *gave_up)
    [found] = findings(TOOLS, *gave_up, session(no_skill(), ran("git status && git stash -u")))
    assert (early.proven, found.proven, early.key) == (False, True, found.key)
    assert found.rule == "Run `git stash` directly; there is no `stash` skill here."
    assert len(found.evidence) == 3


def test_a_skill_that_was_installed_since_is_no_lesson():
    failed = [session(no_skill(), ran("git stash")) for _ in range(3)]
    assert rules(*failed, session(used("Skill", skill="stash"))) == []


def test_names_that_all_lack_their_prefix_are_one_lesson():
    seen = [
        retried(f"Agent type '{name}' not found.", {"kind": name}, {"kind": f"kit:{name}"}, "Task")
        for name in ("critic", "scout")
    ]
    assert rules(*seen) == [
        "Give the `Task` tool the full prefixed name as `kind`, such as `kit:critic`, not `critic`."
    ]


@pytest.mark.parametrize(
    ("between", "expected"),
    [("activate", ["Call `activate` before desk's `open_ticket`."]), ("list_queues", [])],
)
def test_a_tool_comes_first_only_if_the_error_asks_for_it(between, expected):
    def prepared():
        failed = used(TICKET, "### Error\nNo active desk", title="x")
        return session(failed, used(f"mcp__desk__{between}"), used(TICKET, title="x"))

    assert rules(prepared(), prepared()) == expected


def test_one_change_after_different_errors_is_chance():
    assert rules(*(retried(error, {}, {"limit": 20}) for error in ("Busy", "Bad request"))) == []


def test_a_site_that_only_a_command_can_reach():
    def fetched(page):
        failed = used("WebFetch", "Status 404", url=f"https://forge.test/shop/till/{page}")
        return session(failed, ran(f"forge view shop/till {page}"))

    assert rules(fetched("a"), fetched("b")) == [
        "Use `forge` for forge.test instead of the `WebFetch` tool, which fails here."
    ]


def mismatched(tried, matched):
    error = "String to replace not found in file."
    failed = call(Action.EDIT, "Edit", failed=True, path=f"{ROOT}/a.go", before=tried, output=error)
    return session(failed, edited("a.go", before=matched))


@pytest.mark.parametrize(("careful", "offered"), [(5, True), (40, False)])
def test_tabs_are_proposed_only_where_they_often_break_edits(careful, offered):
    slips = [mismatched("\t\t\tpay()", "\t\tpay()") for _ in range(3)]
    clean = [session(edited("a.go", before="{\n\tpay()")) for _ in range(careful)]
    [found] = findings(TOOLS, *slips, *clean)
    assert (found.offered, found.file_patterns, len(found.clean)) == (offered, ("*.go",), careful)


def test_an_edit_that_had_the_wrong_words_is_not_about_tabs():
    assert findings(TOOLS, *(mismatched("\tpay()", "\tpay(cart)") for _ in range(3))) == []


def test_a_sites_own_client_is_known_by_the_number_of_the_page():
    def story(number):
        url = f"https://desk.example/shop/app/tickets/{number}"
        return session(used("Fetch", "Status 404", url=url), ran(f"desk ticket view {number}"))

    assert rules(story(41), story(57)) == [
        "Use `desk` for desk.example instead of the `Fetch` tool, which fails here."
    ]


def test_a_tool_that_the_error_asks_for_need_be_found_only_once():
    def refused():
        return used(TICKET, "No active queue", title="A b c d")

    fixed = session(refused(), used("mcp__desk__activate"), used(TICKET, title="A b c d"))
    assert rules(session(refused()), fixed) == ["Call `activate` before desk's `open_ticket`."]


def test_a_tool_that_the_error_names_explains_a_retry_with_another_id():
    def story():
        return session(
            used(TICKET, "Call list_queues first", queue="q1"),
            used("mcp__desk__list_queues"),
            used(TICKET, queue="q2"),
        )

    assert rules(story(), story()) == ["Call `list_queues` before desk's `open_ticket`."]
