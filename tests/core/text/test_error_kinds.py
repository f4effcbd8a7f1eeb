import pytest

from signkeeper.core.text.error_kinds import MAX_TRACE_LINES, categorize, stack_trace


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("SyntaxError: Unexpected token '}'", "syntax"),
        ("a.ts(3,1): error TS1005: ';' expected.", "syntax"),
        ("a.ts(3,1): error TS2322: Type 'string' is not assignable to type 'number'.", "type"),
        ("./cart.go:9:2: undefined: total", "type"),
        ("a.ts(1,9): error TS2307: Cannot find module './cart'", "import"),
        ("ModuleNotFoundError: No module named 'cart'", "import"),
        ("FAILED test_cart.py - sqlite3.OperationalError: no such table: carts", "database"),
        ('ERROR: syntax error at or near "FORM"', "database"),
        ("cart.go:9:2: result of Close is dropped (errcheck)", "lint"),
        ("cart.py:1:8: F401 `os` imported but unused", "lint"),
        ("--- FAIL: TestCart (0.01s)", "test"),
        ("connect ECONNREFUSED 127.0.0.1:5432", "network"),
        ("mkdir: /opt/x: Permission denied", "permission"),
        ("error: unknown option '--fast'", "usage"),
        ("cat: notes.txt: No such file or directory", "path"),
        ("context deadline exceeded", "timeout"),
        ("KeyError: 'total'", "runtime"),
        ("12 passed, 0 failed", "unknown"),
        ("", "unknown"),
    ],
)
def test_an_error_is_named_for_its_cause(text, kind):
    assert categorize(text) == kind


@pytest.mark.parametrize(
    "trace",
    [
        'Traceback (most recent call last):\n  File "a.py", line 1\n    pay()\nKeyError: 1',
        "TypeError: no cart\n    at pay (/app/a.js:3:9)\n    at /app/b.js:1:1",
        "java.lang.IllegalStateException: no cart\n\tat shop.Till.pay(Till.java:12)",
        "goroutine 1 [running]:\nmain.pay(0x0)\n\t/app/a.go:9 +0x1d\nmain.main()\n\t/app/a.go:3",
        "stack backtrace:\n   0: shop::pay\n             at ./src/main.rs:4:5",
    ],
)
def test_a_stack_trace_is_cut_out_of_its_output(trace):
    assert stack_trace(f"starting\n{trace}\nexit status 1\n") == trace


def test_prose_is_no_stack_trace():
    assert stack_trace("The build stopped\n  at the second step.") == ""


def test_a_long_trace_keeps_both_ends():
    frames = "".join(f"    at f{n} (a.js:1:1)\n" for n in range(500))
    lines = stack_trace(f"RangeError: too deep\n{frames}").splitlines()
    assert len(lines) == MAX_TRACE_LINES + 1
    assert (lines[0], lines[-1]) == ("RangeError: too deep", "    at f499 (a.js:1:1)")
