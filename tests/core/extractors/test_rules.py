import pickle

import pytest

from signkeeper.core.domain.errors import UserError
from signkeeper.core.domain.session import Action
from signkeeper.core.extractors.registry import extractors
from signkeeper.core.extractors.rules import PREDEFINED, Rule, extractor
from tests.support.sessions import call, findings, ran, session

OURS = extractor(PREDEFINED)
QUOTA = Rule("bucket-quota", r"quota of \d+ exceeded", "Empty the test bucket first.")


def failed_task(path, error):
    return session(call(Action.CREATE, "task", failed=True, path=path, output=error))


@pytest.mark.parametrize(
    ("name", "path", "hit", "near_miss"),
    [
        (
            "sqlite-date-type",
            "db/001.sql",
            'unknown datatype for carts.made: "DATETIME"',
            "cannot update carts: no such column: date",
        ),
        (
            "import-extension",
            "src/cart.ts",
            "Error [ERR_MODULE_NOT_FOUND]: Cannot find module '/app/dist/till' imported from x",
            "Error [ERR_MODULE_NOT_FOUND]: Cannot find package 'left-pad' imported from x",
        ),
        (
            "import-extension",
            "src/cart.ts",
            "Cannot find module './till'",
            "Cannot find module './till.js'",
        ),
        (
            "async-await",
            "src/cart.ts",
            "Type 'Promise<Cart>' is not assignable to type 'Cart'.",
            "Type 'Promise<Cart>' is not assignable to type 'Promise<Till>'.",
        ),
        (
            "sql-js-api",
            "src/db.ts",
            "TypeError: db.prepare(...).all is not a function",
            "npm run build: TypeError: cart.get is not a function",
        ),
        (
            "foreign-key-order",
            "db/seed.sql",
            "SqliteError: FOREIGN KEY constraint failed",
            "SqliteError: UNIQUE constraint failed: carts.id",
        ),
    ],
)
def test_a_predefined_rule_matches_its_error_and_not_a_near_one(name, path, hit, near_miss):
    [found] = findings(OURS, failed_task(path, hit))
    assert (found.key, found.actions, found.evidence[0].quote) == (f"rule:{name}", ("CREATE",), hit)
    assert findings(OURS, failed_task(path, near_miss)) == []
    assert findings(OURS, failed_task("notes.md", hit)) == []


def test_a_command_names_its_files_in_its_output():
    error = "src/a.ts(3,1): error TS2339: Property 'id' does not exist on type 'Promise<Cart>'."
    [found] = findings(OURS, session(ran("tsc", f"checking\n{error}\n", code=2)))
    assert (found.evidence[0].quote, found.file_patterns) == (error, ("*.ts",))


def test_a_call_that_worked_is_no_evidence():
    assert findings(extractor([QUOTA]), session(ran("cat log", "quota of 5 exceeded"))) == []


@pytest.mark.parametrize(("sessions", "offered"), [(2, False), (3, True)])
def test_a_predefined_rule_is_proposed_only_when_it_recurs(sessions, offered):
    seen = [failed_task("a.sql", "FOREIGN KEY constraint failed") for _ in range(sessions)]
    assert findings(OURS, *seen)[0].offered is offered


def test_a_users_rule_is_proposed_at_once_and_survives_pickling():
    [theirs] = [one for one in extractors([QUOTA]) if one.name == "rules"]
    copy = pickle.loads(pickle.dumps(theirs))
    [found] = findings(copy, session(ran("make up", "quota of 5 exceeded", code=1)))
    assert (found.rule, found.offered) == (QUOTA.fix, True)


def test_a_users_rule_replaces_ours_of_the_same_name():
    theirs = Rule("foreign-key-order", "FOREIGN KEY", "Load the fixtures in order.")
    task = failed_task("a.sql", "FOREIGN KEY constraint failed")
    assert [found.rule for found in findings(extractor([*PREDEFINED, theirs]), task)] == [
        theirs.fix
    ]


def test_the_version_follows_the_rules():
    assert (
        extractor(PREDEFINED).settings == OURS.settings != extractor([*PREDEFINED, QUOTA]).settings
    )


def test_a_broken_expression_names_its_rule():
    with pytest.raises(UserError, match="'oops' is not a regular expression"):
        Rule("oops", "missing (", "Close it.")
