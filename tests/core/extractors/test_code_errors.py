import pytest

from signkeeper.core.domain.session import Action
from signkeeper.core.extractors.code_errors import CODE_ERRORS
from signkeeper.core.extractors.code_errors.diagnostics import diagnostics
from tests.support.sessions import call, edited, findings, ran, session

NAIVE = "shop/cart.py:9:5: DTZ003 naive time"


def cured(error, before, after, *, file="shop/cart.py", again=""):
    rerun = ran("make lint", again, code=1 if again else 0)
    return session(ran("make lint", error, code=1), edited(file, before, after), rerun)


@pytest.mark.parametrize(
    ("output", "signature", "file"),
    [
        ("a/b.go:9:2: call lacks a context (ctxcheck)", "ctxcheck", "a/b.go"),
        (NAIVE, "DTZ003", "shop/cart.py"),
        ("DTZ003 naive time\n --> a.py:9:5", "DTZ003", "a.py"),
        ("a.py:9: error: Missing return  [return-value]", "return-value", "a.py"),
        ("a.ts(9,2): error TS2304: Cannot find name 'till'.", "Cannot find name 'till'.", "a.ts"),
        ("error[E0382]: use of moved value\n  --> src/a.rs:9:2", "use of moved value", "src/a.rs"),
        ("a.ts:9:2 lint/style/noVar ━━━\n\n  × Use let.", "lint/style/noVar", "a.ts"),
        ("/app/a.js\n  9:2  error  Unexpected var  no-var", "no-var", ""),
        ("a.md:9 error AB12/bare-fence Name a language", "AB12/bare-fence", "a.md"),
        ("E   KeyError: 'till'", "KeyError: 'till'", ""),
    ],
)
def test_errors_are_read_in_the_usual_layouts(output, signature, file):
    assert [(error.signature, error.file) for error in diagnostics(output)] == [(signature, file)]


@pytest.mark.parametrize("output", ["a_test.go:9: starting", "AssertionError: 1 != 2", "a.py:9:x"])
def test_logs_assertions_and_search_hits_are_no_errors(output):
    assert list(diagnostics(output)) == []


def test_an_error_that_a_like_edit_cures_is_knowledge():
    seen = [cured(NAIVE, f"{x} = datetime.utcnow()", f"{x} = clock.now()") for x in ("a", "made")]
    [found] = findings(CODE_ERRORS, *seen)
    assert found.rule == "Use `clock.now`, not `datetime.utcnow`, to satisfy `DTZ003`."
    assert (found.category, found.file_patterns, found.actions) == ("lint", ("*.py",), ("UPDATE",))
    assert (found.template, found.offered) == ("a = clock.now()", False)


def test_a_build_agents_retried_task_is_its_own_cure():
    def task():
        error = "SqliteError: unknown datatype for carts.made"
        fields = {"action": Action.CREATE, "tool": "task", "path": "db/carts.sql"}
        return session(call(**fields, failed=True, output=error), call(**fields, after="at TEXT"))

    [found] = findings(CODE_ERRORS, task(), task(), task())
    assert "TEXT" in found.rule
    assert (found.category, found.actions) == ("database", ("CREATE",))


@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda n: cured(NAIVE, f"old_{n}()", f"new_{n}()"), id="unlike edits"),
        pytest.param(lambda n: cured(NAIVE, "old()", "clock.now()", again=NAIVE), id="not cured"),
        pytest.param(lambda n: cured(NAIVE, "old()", "clock.now()", file="b.py"), id="elsewhere"),
        pytest.param(
            lambda n: cured("shop/cart.py:9:2: undefined: clock", "", "import clock"),
            id="the error spells out its cure",
        ),
    ],
)
def test_these_edits_teach_nothing(make):
    assert findings(CODE_ERRORS, *map(make, range(3))) == []
