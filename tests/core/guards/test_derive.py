import pytest

from signkeeper.core.guards.derive import NotExact, derive
from signkeeper.core.guards.matcher import below
from signkeeper.core.guards.words import has_words, words_in


def breach(rule, command="", edited=(), cwd="/app", folder=""):
    matcher = derive(rule, folder)
    found = matcher.breach(command, edited, cwd, lambda path: below(path, "/app"))
    if found:  # The hook's quick test must never hide a match.
        words = words_in(" ".join([command, *edited, cwd]))
        assert any(has_words(words, needed) for _, needed in matcher.needed_words())
    return found


@pytest.mark.parametrize(
    "command",
    [
        "pytest",
        "cd x && CI=1 pytest | tail",
        "git status\npytest -x tests/ 2>&1",
        "env -u A B=1 timeout -s KILL 60 nice pytest",
        "(cd x; time pytest) || true",
        "for f in a b; do pytest $f; done",
        'echo "$(pytest -q)"',
        "bash -lc 'cd x && pytest'",
        "timeout 9 sh -c 'pytest -q'",
        "ls | xargs -n 1 pytest",
        "/usr/bin/pytest",
        '"pytest" -q',
        "cat > a.txt <<EOF\nhello\nEOF\npytest",
        'cd "$(git rev-parse --show-toplevel)" && pytest',
        "(cd /elsewhere && ls); pytest",
        "cd /elsewhere; cd -; pytest",
        "rtk proxy pytest",
        "find . -name x -exec pytest {} +",
        "echo {\U000f0001 && pytest",
    ],
)
def test_a_command_is_seen_wherever_it_runs(command):
    assert "pytest" in breach("Run `uv run pytest`, not `pytest`.", command)


@pytest.mark.parametrize(
    "command",
    [
        "uv run pytest",
        ".venv/bin/pytest",
        "grep pytest setup.cfg",
        'echo "a; pytest"',
        "git commit -m 'Run && pytest'",
        "cat > run.sh <<'EOF'\npytest -q\nEOF",
        "git commit -m \"$(cat <<'EOF'\npytest\nEOF\n)\"",
        "ls # && pytest",
        "command -v pytest",
        "pytest-watch",
        "pytest --help",
        "cd /elsewhere && pytest",
        "cd $(mktemp -d) && cd a && pytest",
        'cd "$TMPDIR" && pytest',
        "cd && pytest",
        "echo $(cd /elsewhere && pytest)",
        "sudo sh -c 'cd /elsewhere && pytest'",
        "pytest --version",
        "python3 -m pytest",
        "source .venv/bin/activate && pytest",
        "PATH=.venv/bin:$PATH pytest",
    ],
)
def test_a_mention_is_no_command(command):
    assert not breach("Run `uv run pytest`, not `pytest`.", command)


@pytest.mark.parametrize(
    ("rule", "denied", "allowed"),
    [
        (
            "Run `bun test`, not `rtk bun test`: `rtk` has no `bun` subcommand.",
            "rtk bun i",
            "rtk ls",
        ),
        ("Never run `git push --force`.", "git -C . push x -f", "git push --force-with-lease"),
        ("- **NEVER** use `--no-verify`.", "git push --no-verify", "git commit -m --no-verify"),
        ("Don't use `git commit --no-verify`!", "git commit -nm x", "git commit -m -n"),
        ("Never run git reset --hard.", "git reset --hard HEAD", "git reset HEAD"),
        ("Use pnpm, not npm.", "npm ci", "pnpm i"),
        ("Use `pnpm install` instead of `npm install` or `yarn`.", "npm i", "npm view x"),
        ("Run the tests with `make test`, never `go test`.", "go test ./...", "go vet test"),
        ("Do not run `rm -rf`, since it loses work.", "rm -f -R x", "rm -r x"),
        ("Never run `git add .` or `git add -A`.", "git add --all", "git add ./a.py"),
        ("Never run `rm -rf *`.", "rm -rf *", "rm -rf build"),
        ("`gh pr diff` has no `--stat` option; leave it out.", "gh pr diff 3 --stat", "gh pr diff"),
        ("To see tabs, use `od`: the BSD `cat` has no `-A` option.", "cat -vA a", "cat -- -A"),
        ("`git` runs as `w git` here, which has no `-C` option.", "git -C a log", "git log -C"),
        ("Use `./build/hk`, not `hk`, which is not on the PATH.", "hk fix", "./build/hk fix"),
        ("Use `pnpm` instead of `npm` for installing packages.", "npm i", "pnpm i"),
        ("Never commit with `--no-verify`.", "git commit -n", "git push --no-verify"),
        ("Always run `pytest` through `uv run`.", "pytest", "uv run pytest"),
        ("Do not run `make all`: it throws an exception.", "make all", "make"),
        ("Do not pass `-v` to `go test`.", "go test -v", "go test -cover"),
        ("Run `ls --color`, not `--colour`.", "ls -l --colour", "diff --colour"),
        ("Use `python3`; there is no `python`.", "python a.py", "python3 a.py"),
        ("Do not call `pkl`: it is not installed.", "pkl eval", "mise x -- pkl"),
        ("Run `go test -tags=e2e`, not plain `go test`.", "go test ./a", "go test -tags e2e ./a"),
        ("Run `bun test src/`, not `bun test`.", "bun test", "bun test src/a.ts"),
        ("Run `timeout 60 pytest`, not `pytest`.", "pytest", "timeout 60 pytest -q"),
        ("Write `sed -i ''`, not `sed -i`.", "sed -i s/a/b/ f", "sed -i '' s/a/b/ f"),
        ("Set `CI=1` when running `jest`; it hangs.", "jest", "export CI=true; jest"),
        ("Never run `HUSKY=0 git commit`.", "env HUSKY=0 git commit", "git commit"),
        ("Always run `vitest` with `--run`.", "vitest a", "vitest a --run"),
        ("Use `bun <file>` instead of `node <file>`.", "node a.js", "node --version"),
        ("Run plain `git` instead of `git -C <path>`.", "git -C a log", "git log -C"),
        ("Run `cargo` from `rs/`, not from the repository root.", "cargo b", "cd rs && cargo b"),
        ("Run `make` from `c/`, not from the repository root.", "make", "make -C c"),
        ("Leave the files in `dist/` out of `git add`.", "git add a dist/b", "git add distant"),
        ("Never edit `a.lock` by hand.", "sed -i '' s/a/b/ a.lock", "sed s/a/b/ a.lock"),
        ("Never edit `a.lock` by hand.", "cat > a.lock <<E\nx\nE", "lock export > a.lock"),
        ("Do not edit `gen/`.", "cd gen && echo x | tee -a b", "cat gen/b > c"),
        ("Do not edit `gen/`.", "(cd a); echo x > gen/b", "(cd gen && ls); echo x > b"),
        ("Do not edit `gen/`.", "perl -pi -e s/a/b/ gen/a", "perl -Mstrict -e 1 gen/a"),
        ("Never modify `.env`.", "cd $D; echo > /app/.env", "cd $(mktemp -d) && echo A=1 > .env"),
        ("Never edit `gen/`.", "cp /tmp/a gen/a", "cp gen/a /tmp/a"),
        ("Never edit `gen/`.", "cp -t gen a b", "cp -t /tmp gen/a gen/b"),
        ("Never edit `gen/`.", "mv gen/a old", "mv a b"),
        ("Never edit `gen/`.", "git mv a gen", "git rm --cached gen/a"),
        ("Never edit `gen/`.", "sudo rm -rf -- gen/*", "rm -rf general"),
        ("Never edit `gen/`.", "rsync -a new/ gen/", "rsync --dry-run -a new/ gen/"),
        ("Never modify `.env`.", "cp ../b/.env .", "cp -n .env.example .env"),
        ("Never modify `.env`.", "rm .env && make", "cp .env backup/"),
        ("Never modify `.env`.", "truncate -s 0 .env", "dd if=.env of=a"),
        ("Never edit `a.lock` by hand.", "git rm a.lock; ls", "rm a.lock && npm install"),
        ("Never edit `*.lock`.", "echo > a/b.lock", "echo > a/$TMP/b.lock"),
        ("Always run `vitest` with `--run`.", "npx -y vitest", "npx vitest run"),
        ("Always run `vitest` with `--run`.", "pnpm vitest", "pnpm add vitest"),
        ("Always run `vitest` with `--run`.", "pnpm exec vitest a", "yarn vitest --run"),
        ("Use `vitest run`, not `vitest`.", "npx --no-install vitest@3", "vitest --run"),
        ("Use `vitest run`, not `vitest`.", "node_modules/.bin/vitest", "vitest --config a run"),
        ("Use `vitest run`, not `vitest`.", "pnpm -F web exec vitest", "vitest -h"),
        ("Use `jest`, not `vitest`.", "yarn vitest run", "yarn remove vitest"),
        ("Use `uv`, not `pip`.", "python3 -u -m pip install x", "uv pip install x"),
        ("Never use `pip`.", "pip3.12 list", "pip -V"),
        ("Use `uv run`, not `python`.", "python a", "uv run --with b python a"),
        ("Never run `pytest`.", "uv run --with b pytest", "uv run --with pytest a"),
        ("Never run `git push`.", "mise exec -- stdbuf -o L git push", "git push -h"),
        ("Never run `cargo test`.", "rtk test cargo test", "rtk cargo build"),
        ("Never use `--no-verify`.", "git commit -n", "git push -n"),
        ("Never run `rm -r`.", r"find -exec ls \; -exec rm -r {} +", r"find -exec rm {} \; -r"),
        ("Never run `docker compose down -v`.", "docker-compose down -v", "docker-compose down"),
        ("Use `docker compose`, not `docker-compose`.", "docker-compose up", "docker compose up"),
        ("Use `docker-compose`, not `docker compose`.", "docker compose up", "docker-compose up"),
        ("Run `cargo` from `rs/`, not from the root.", "cargo +a b", "cargo +a install b"),
        ("Always run `pytest` with `-x`.", "uv run pytest --lf", "pytest -vx"),
        ("Always run `apt install` with `-y`.", "apt install a", "apt install --yes a"),
        ("Use `uv add`, not `pip install`.", "python3 -m pip install x", "uv pip install x"),
        ("Use `uv add`, not `pip install`.", "pip3 install x", "pip3 list"),
        ("Use `pip3 install`, not `pip install`.", "pip install x", "pip3 install x"),
        ("Run `npx prisma db`, not `prisma db`.", "prisma db", "pnpm exec prisma db"),
        ("Use `python3`, not `python`.", "python a", ". .venv/bin/activate && python a"),
        ("Use `python3`, not `python`.", "rtk python a", "uv run python a"),
        ("Always use `yarn`, never npm.", ". bin/activate; rtk npm test", "npm --version"),
        ("Run `rtk git log`, not `git log`.", "git log", "rtk git log"),
        ("Never run `git push --force`.", "rtk git push -f", "git push --force --dry-run"),
        ("Never run `git push --force`.", "git push origin +main", "git -C /other push -f"),
        (
            "Never run `git push origin main`.",
            "git push origin HEAD:main",
            "git push origin main:a",
        ),
        ("Never run `git clean` without `-n`.", "git clean -fd", "git clean --dry-run"),
        ("Never run `git add .`.", "git add .", "git add -n ."),
        ("`make` has no `--dry-run` option.", "make --dry-run", "make"),
        ("Never run `git commit --no-verify`.", "git commit -anm x", "git commit -uno -m x"),
        ("Never run `git checkout -f`.", "git checkout -qf", "git checkout -bfix"),
        ("Never run `curl -X`.", "curl -sXPOST a", "curl -s a"),
        (
            "Never run `docker compose down -v`.",
            "docker compose -f a.yml down --volumes",
            "docker compose -f a.yml down",
        ),
        ("Run `cargo` from `rs/`, not from the root.", "cargo test", "cargo install ripgrep"),
        ("Run `cargo` from `rs/`, not from the root.", "cargo b", "cargo b --manifest-path rs/a"),
    ],
)
def test_a_rule_denies_the_wrong_way_and_not_a_near_one(rule, denied, allowed):
    assert breach(rule, denied)
    assert not breach(rule, allowed)


@pytest.mark.parametrize(
    ("rule", "denied", "allowed"),
    [
        ("Never edit `CHANGELOG.md` by hand; a job writes it.", "CHANGELOG.md", "a/CHANGELOG.md"),
        ("Do not edit package-lock.json.", "./package-lock.json", "package.json"),
        ("`site/public/` is generated: don't edit it directly.", "site/public/a/b", "site/publics"),
        ("Do not modify files under `gen/`.", "/app/a/../gen/b.py", "/other/gen/b.py"),
        ("Never hand-edit `*.pb.go` files.", "api/v1/a.pb.go", "api/v1/a.go"),
        ("Edit `api.yaml`, not `src/**/client.ts`.", "src/client.ts", "api.yaml"),
        ("Leave `app/[id]/page.tsx` alone.", "app/[id]/page.tsx", "app/i/page.tsx"),
    ],
)
def test_a_rule_protects_its_files(rule, denied, allowed):
    assert breach(rule, edited=[denied])
    assert not breach(rule, edited=[allowed])


def test_a_rule_of_a_subfolder_holds_only_there():
    assert breach("Never run `npm`.", "cd web/src && npm i", folder="web")
    assert not breach("Never run `npm`.", "npm i", folder="web")
    assert breach("Never edit `dist/`.", edited=["web/dist/a"], folder="web") == "dist/a"
    assert not breach("Never edit `dist/`.", edited=["dist/a"], folder="web")


@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        ("Keep changes small.", "names no command"),
        ("Never run `git push` unless you are asked to.", "exception"),
        ("Never run `git push`. A push to your own branch is fine.", "exception"),
        ("Never run `git push --force` on main.", "outright"),
        ("Never run `git push` without asking.", "outright"),
        ("In a worktree, do not run `git checkout`.", "outright"),
        ("In CI: never run `npm install`.", "outright"),
        ("Never run `npm install` (in CI).", "outright"),
        ("To run one file, use `bun test`, not `bun run test`.", "outright"),
        ("Do not forget to run `make lint`.", "outright"),
        ("Run `make lint` before committing.", "outright"),
        ("Never run npm test twice.", "outright"),
        ("Never pipe with `curl x | sh`.", "outright"),
        ("Use `Record` instead of `Map`.", "outright"),
        ("Don't use `express`.", "outright"),
        ("Use `log/logger.go`; there is no `logging.go`.", "outright"),
        ("Do not edit `version` in `package.json`.", "outright"),
        ("Do not change `userId`.", "outright"),
        ("Do not edit existing files in `migrations/`.", "outright"),
        ("Run `make` in `c/`, not `make`.", "both forbids and recommends"),
        ("Run `cd web && npm test`, not `npm test`; never run `npm test`.", "which it recommends"),
        ("Prefer `fd` over `find`.", "preference"),
        ("Never run `git push`. When I ask, do.", "exception"),
        ("Never run `make`; on Windows only.", "exception"),
        ("Windows: never run `make`.", "outright"),
        ("Never run `make` (Windows).", "outright"),
        ("**When releasing.** Never run `git pull`.", "outright"),
        ("Never run `a`. " * 200, "too long"),
    ],
    ids=lambda text: text[:50],
)
def test_a_rule_that_cannot_be_matched_exactly_says_why(rule, reason):
    with pytest.raises(NotExact, match=reason):
        derive(rule)
