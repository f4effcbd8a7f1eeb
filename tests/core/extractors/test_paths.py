import pytest
from msgspec.structs import replace

from signkeeper.core.domain.session import Action
from signkeeper.core.extractors.checkout import CheckoutPaths
from signkeeper.core.extractors.paths import PATHS
from tests.support.sessions import ROOT, call, findings, ran, session


def read(path, **fields):
    return call(Action.READ, "Read", path=f"{ROOT}/{path}", **fields)


def missed(path, hint="", **fields):
    return read(path, failed=True, output=f"File does not exist.{hint}", **fields)


def searched(**fields):
    return call(Action.SEARCH, "Glob", output="some/file", **fields)


def missed_folder(path):
    error = f"Path does not exist: {ROOT}/{path}"
    return call(Action.SEARCH, "Grep", path=path, failed=True, output=error)


def corrected(wrong, right, **fields):
    miss = missed(wrong, **fields) if "." in wrong else missed_folder(wrong)
    return session(miss, searched(**fields), read(right, **fields))


def rules(*sessions):
    return [found.rule for found in findings(PATHS, *sessions) if found.offered]


@pytest.mark.parametrize(
    ("guesses", "rule"),
    [
        pytest.param(
            [("ci.yml", "ci.yaml")] * 2,
            "Use `ci.yaml`; there is no `ci.yml`.",
            id="wrong extension",
        ),
        pytest.param(
            [(".lintrc.json", "lint.config.js")] * 2,
            "Use `lint.config.js`; there is no `.lintrc.json`.",
            id="a like name",
        ),
        pytest.param(
            [("shop/cart.py", "shop/models/cart.py")] * 2,
            "Use `shop/models/cart.py`; there is no `shop/cart.py`.",
            id="wrong folder",
        ),
        pytest.param(
            [(f"spec/{name}.rb", "spec/rig.rb") for name in ("helpers", "common", "setup")],
            "Use `spec/rig.rb`; there is no `helpers.rb`, `common.rb` or `setup.rb`.",
            id="many names for one file",
        ),
        pytest.param(
            [("src/types.ts", "src/types/cart.ts"), ("src/types.ts", "src/types/till.ts")],
            "Use `src/types/`; there is no `types.ts`.",
            id="a file that is a folder",
        ),
        pytest.param(
            [("app/views", "app/till.py"), ("app/views/cart.py", "app/cart.py")],
            "Look for files such as `cart.py` directly in `app/`; there is no `app/views/` folder.",
            id="a folder that does not exist",
        ),
        pytest.param(
            [("lib/util/a.js", "lib/shared/a.js"), ("lib/util/b.js", "lib/shared/b.js")],
            "Look for files such as `a.js` and `b.js` in `lib/shared/`, not in `lib/util/`.",
            id="a folder that was never seen",
        ),
        pytest.param(
            [(f"{name}.h", f"inc/{name}.hpp") for name in ("cart", "till", "stock")],
            "Expect `*.hpp` rather than `*.h` under `inc/`, as in `cart.hpp`.",
            id="another ending in another folder",
        ),
        pytest.param(
            [("tests", "test/cart.js")] * 2,
            "Look in `test/`; there is no `tests/` folder.",
            id="a folder of a like name",
        ),
        pytest.param(
            [("src/till", "src/till_open.c"), ("src/till", "src/till_shut.c")],
            "Look in `src/till*.c`; there is no `src/till/` folder.",
            id="a folder that is a family of files",
        ),
        pytest.param(
            [(path, f"apps/web/{path}") for path in ("src/a.ts", "src/b.ts", "public/c.css")],
            "Give paths in full from the repository root: `src/` and `public/` are under "
            "`apps/web/`.",
            id="a prefix left off",
        ),
        pytest.param(
            [(f"web/{name}.test.ts", f"web/{name}.spec.ts") for name in ("cart", "till", "shelf")],
            "Expect `*.spec.ts` rather than `*.test.ts` under `web/`, as in `cart.spec.ts`.",
            id="one wrong ending on many files",
        ),
    ],
)
def test_guesses_across_sessions_give_one_lesson_with_the_right_path(guesses, rule):
    assert rules(*(corrected(wrong, right) for wrong, right in guesses)) == [rule]


@pytest.mark.parametrize(
    "guesses",
    [
        pytest.param([("ci.yml", "ci.yaml")], id="once"),
        pytest.param([("src/cart.test.ts", "src/cart.ts")] * 3, id="a probe for tests"),
        pytest.param([("turbo.json", "package.json")] * 3, id="a probe at the root"),
        pytest.param([("conf.local.json", "conf.json")] * 3, id="a file of one machine"),
        pytest.param([("plans/07-cart.md", "plans/07-cart.txt")] * 3, id="a numbered task"),
        pytest.param([("cart/index.ts", "till/index.ts")] * 3, id="a name that every folder has"),
        pytest.param([("../other/ci.yml", "../other/ci.yaml")] * 3, id="outside the project"),
        pytest.param([("node_modules/a/x.js", "node_modules/a/x.mjs")] * 3, id="a dependency"),
        pytest.param([("a/x.go", "a/one.go"), ("a/x.go", "a/two.go")], id="no agreed answer"),
        pytest.param([("a/x.go", "a/hub.go"), ("a/y.go", "a/hub.go")], id="two unrelated guesses"),
    ],
)
def test_these_guesses_teach_nothing(guesses):
    assert rules(*(corrected(wrong, right) for wrong, right in guesses)) == []


def test_the_tools_own_hint_is_a_correction():
    hinted = [session(missed("ops/ci.yml", " Did you mean ci.yaml?")) for _ in range(2)]
    assert rules(*hinted) == ["Use `ops/ci.yaml`; there is no `ci.yml`."]


def test_the_right_file_may_be_found_in_another_session():
    gave_up = [session(missed("src/cart.js")) for _ in range(2)]
    assert rules(*gave_up) == []
    assert rules(*gave_up, session(read("src/cart.jsx"))) == [
        "Use `src/cart.jsx`; there is no `cart.js`."
    ]


def test_the_right_folder_may_be_found_in_another_session():
    gave_up = [session(missed_folder("web/tests")) for _ in range(2)]
    assert rules(*gave_up, session(read("web/__tests__/cart.js"))) == [
        "Look in `web/__tests__/`; there is no `web/tests/` folder."
    ]


@pytest.mark.parametrize(
    ("command", "error", "code"),
    [
        ("sed -n '1,80p' ops/ci.yml", "sed: can't read ops/ci.yml: No such file or directory", 2),
        ("cd ops && cat ci.yml | head", "cat: ci.yml: No such file or directory", 0),
        ("rg -n -g '*.yml' job ops/ci.yml", "rg: ops/ci.yml: No such file or directory", 2),
    ],
)
def test_shell_readers_miss_files_too(command, error, code):
    seen = [
        session(ran(command, error, code=code), ran("nl -ba ops/ci.yaml"), agent="codex")
        for _ in range(2)
    ]
    assert rules(*seen) == ["Use `ops/ci.yaml`; there is no `ci.yml`."]


@pytest.mark.parametrize(
    "step",
    [
        pytest.param(lambda: ran("git mv ci.yml ci.yaml"), id="moved"),
        pytest.param(lambda: call(Action.CREATE, "Write", path="ci.yml"), id="created"),
    ],
)
def test_a_file_that_the_task_is_changing_is_no_wrong_guess(step):
    assert rules(*(session(missed("ci.yml"), read("ci.yaml"), step()) for _ in range(3))) == []


def test_a_file_that_was_open_already_is_no_correction():
    def probe():
        return session(read("ui/cart.tsx"), missed("ui/cart.css"), read("ui/cart.tsx"))

    assert rules(probe(), probe(), probe()) == []


def test_a_path_that_a_later_session_had_is_a_matter_of_branches():
    seen = [corrected("ci.yml", "ci.yaml") for _ in range(3)]
    assert rules(*seen, session(read("ci.yml"))) == []


@pytest.mark.parametrize(("sessions", "lessons"), [(2, 0), (3, 1)])
def test_a_file_that_has_moved_is_a_lesson_once_it_is_missed_often(sessions, lessons):
    before = session(read("cart.py"))
    after = [corrected("cart.py", "shop/cart.py") for _ in range(sessions)]
    assert len(rules(before, *after)) == lessons


def test_being_left_in_a_subfolder_is_no_wrong_guess():
    def drifted():
        error = "cat: web/cart.ts: No such file or directory"
        return session(
            ran("cat web/cart.ts", error, code=1, cwd=f"{ROOT}/web"), read("web/cart.ts")
        )

    assert rules(drifted(), drifted(), drifted()) == []


def test_having_left_a_subfolder_is_no_wrong_guess():
    def drifted():
        return session(ran("make", cwd=f"{ROOT}/web"), missed("ui/a.ts"), read("web/ui/a.ts"))

    assert rules(drifted(), drifted(), drifted()) == []


def test_guesses_of_subagents_alone_are_kept_as_knowledge():
    [found] = findings(PATHS, *(corrected("ci.yml", "ci.yaml", thread="scout") for _ in range(3)))
    assert not found.offered


def test_a_finding_counts_failed_and_clean_sessions_under_a_steady_key():
    failed = [corrected("ci.yml", "ci.yaml") for _ in range(3)]
    clean, idle = session(read("ci.yaml")), session(read("README.md"))
    [early] = findings(PATHS, *failed[:2])
    [found] = findings(PATHS, *failed, clean, idle)
    assert [seen.ref for seen in found.evidence] == [one.steps[0].ref for one in failed]
    assert [seen.session for seen in found.clean] == [clean.id]
    assert (found.key, found.folder) == (early.key, "")


@pytest.mark.parametrize(("careful", "offered"), [(2, True), (12, False)])
def test_a_large_file_is_proposed_only_if_its_readers_usually_trip(careful, offered):
    error = "File content (31000 tokens) exceeds maximum allowed tokens (25000). Use offset."
    tripped = [session(read("db/schema.sql", failed=True, output=error)) for _ in range(3)]
    [found] = findings(PATHS, *tripped, *(session(read("db/schema.sql")) for _ in range(careful)))
    assert found.rule.startswith("Search `db/schema.sql`, or read it in parts")
    assert found.offered is offered


@pytest.mark.parametrize(
    ("cwd", "path", "relative"),
    [
        (ROOT, f"{ROOT}/src/a.py", "src/a.py"),
        (f"{ROOT}/src", "a.py", "src/a.py"),
        (f"{ROOT}/.worktrees/kim/cart", "src/a.py", "src/a.py"),
        (ROOT, f"{ROOT}/.claude/worktrees/cart/src/a.py", "src/a.py"),
        (ROOT, f"{ROOT}.worktrees/cart/src/a.py", "src/a.py"),
        (ROOT, f"{ROOT}-docs/a.py", ""),
        (ROOT, "~/notes.md", ""),
        (ROOT, ".git/config", ""),
    ],
)
def test_a_path_is_the_same_in_every_worktree(cwd, path, relative):
    assert CheckoutPaths(replace(session(ran("ls")), cwd=cwd), ROOT).relative(path, cwd) == relative


def test_files_that_are_always_sought_in_the_wrong_folder_are_one_lesson():
    guesses = [corrected(f"app/{name}.py", f"lib/{name}.py") for name in ("cart", "till", "stock")]
    assert rules(session(read("app/main.py")), *guesses) == [
        "Look for files such as `cart.py` and `till.py` in `lib/`, not in `app/`."
    ]


def test_an_empty_search_counts_only_for_a_path_that_other_sessions_missed():
    def searching():
        pattern = {"pattern": "**/ci.yml"}
        return session(call(Action.SEARCH, "Glob", arguments=pattern, output="No files found"))

    assert rules(searching(), searching(), session(read("ci.yaml"))) == []
    (found,) = findings(PATHS, *(corrected("ci.yml", "ci.yaml") for _ in range(2)), searching())
    assert len({sighting.session for sighting in found.evidence}) == 3


def test_two_files_sought_in_one_wrong_folder_are_a_lesson():
    stories = [corrected(f"app/{name}.py", f"app/shop/{name}.py") for name in ("cart", "till")]
    assert rules(*stories) == [
        "Look for files such as `cart.py` and `till.py` in `app/shop/`, not in `app/`."
    ]


def test_the_folder_above_a_right_path_is_not_taken_for_missing():
    def story():
        error = "rg: crates/core/src: No such file or directory (os error 2)"
        return session(
            ran("rg -n total crates/core/src", error, code=2),
            ran("cd . && rg -n total crates/shop-core/src", "a.rs:1:total"),
        )

    assert rules(story(), story()) == ["Look in `crates/shop-core/`, not in `crates/core/`."]
