import pytest

from signkeeper.core.domain.duplicates import Near, RuleIndex, nearest

RUNNER = "Run `make test`, not `npm test`."


@pytest.mark.parametrize(
    ("rule", "text", "covered"),
    [
        ("Update the changelog.", "* **Always** update the CHANGELOG!", True),
        ("Update the changelog.", "1. Be brief. Update the changelog. Then push.", True),
        ("Update the changelog.", "Never update the changelog.", False),
        ("Use tabs.", "Don't use tabs.", False),
        ("変更履歴を更新する。", "- 変更履歴を更新する", True),
        ("Pass `-v` to `tidy`.", "Pass `-V` to `tidy`.", False),
        (RUNNER, f"**Solution**: {RUNNER}", True),
        (RUNNER, "Use `make test` instead of `npm test`", True),
        (RUNNER, "Don't run `yarn test` or `npm test`; use `make test`.", True),
        (RUNNER[:-1] + ": `npm` has no such script.", RUNNER, True),
        (RUNNER, "Run `npm test`, not `make test`.", False),
        (RUNNER, "Both `make test` and `npm test` work.", False),
    ],
)
def test_sameness_is_judged_by_structure(rule, text, covered):
    assert RuleIndex(text).covers(rule) == covered


@pytest.mark.parametrize(
    ("rule", "line", "near"),
    [
        (RUNNER, "Run the suite with `npm test` before you push.", Near(0, True)),
        (RUNNER, "`make test` runs the whole suite.", Near(0, False)),
        ("Open pull requests as drafts.", "Never open pull requests as drafts.", Near(0, True)),
        ("Open pull requests as drafts.", "Pull requests open as a draft.", Near(0, False, True)),
        ("Never merge to main.", "Be brief. Do not merge to `main`.", Near(0, False, True)),
        ("Use `python3`, not `python`, which is gone.", "Plugins need `python` or `node`.", None),
        ("Use `a.toml`; there is no `.a.toml`.", "`a.toml` files hold the settings", None),
        ("Quote globs: the shell is zsh, and it does not like them.", "The shell (not zsh)", None),
        ("`gh pr diff` has no `--stat`; use `--name-only`.", "Use the git CLI instead:", None),
        (RUNNER, "Keep changes small.", None),
        (RUNNER, "Test", None),
        (RUNNER, "Do not default to the full `make test` suite for a small change.", None),
        ("For `it/`, run `go test -tags it`, not plain `go test`.", "Run `go test`.", None),
        ("Run `git add` from the root.", "Run `make fix` and `git add` before committing.", None),
    ],
)
def test_a_near_or_contradicting_line_is_found(rule, line, near):
    assert nearest(rule, [line]) == near
