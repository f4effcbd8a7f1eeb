"""Each way in which a command fails and is mended, in the words of the tools that say so."""

import pytest

from tests.support.commands import exits_0, fails, lessons, refused
from tests.support.sessions import ROOT

LAUNCHERS = [
    pytest.param(
        [
            fails("wrap bun run test", "error: unrecognized subcommand 'bun'"),
            exits_0("bun run test"),
        ],
        "Run `bun run test`, not `wrap bun run test`: `wrap` has no `bun` subcommand.",
        id="a wrapper that refuses the command",
    ),
    pytest.param(
        [fails("npm test", 'npm error Missing script: "test"'), exits_0("make test")],
        "Run `make test`, not `npm test`, which does not exist here.",
        id="another runner",
    ),
    pytest.param(
        [
            fails("python tools/report.py --all", "(eval):1: command not found: python"),
            exits_0("python3 tools/report.py --all"),
        ],
        "Run `python3`, not `python`, which is not on the PATH.",
        id="a kindred interpreter",
    ),
    pytest.param(
        [
            exits_0(
                "python -m pytest tests/test_a.py -v 2>&1 | tail -20",
                "(eval):1: command not found: python",
            ),
            exits_0(
                "python3 -m pytest tests/test_a.py -v 2>&1 | tail -20",
                "/usr/bin/python3: No module named pytest",
            ),
            exits_0("ls -a"),
            exits_0(
                "uv run pytest tests/test_a.py -v 2>&1 | tail -20",
                "FAILED tests/test_cart.py::test_total - assert 3 == 4\n=== 1 failed, "
                "8 passed in 0.4s ===",
            ),
        ],
        "Run `uv run pytest`, not `python -m pytest` or `python3 -m pytest`.",
        id="the last of several tries, behind a pipe",
    ),
    pytest.param(
        [
            fails(
                'python3 -c "import shop; print(shop.x)"',
                "ModuleNotFoundError: No module named 'shop'",
            ),
            exits_0('uv run python -c "import shop; print(shop.y)"'),
        ],
        "Run `uv run python`, not `python3`.",
        id="a runner and another interpreter",
    ),
    pytest.param(
        [
            fails("python -m pytest tests/", "zsh: command not found: python"),
            exits_0(".venv/bin/python -m pytest tests/"),
        ],
        "Run `.venv/bin/python -m pytest`, not `python -m pytest`: `python` is not on the PATH.",
        id="a program inside the project",
    ),
    pytest.param(
        [
            fails("timeout 60 cargo test 2>&1", "(eval):1: command not found: timeout"),
            exits_0("cargo test 2>&1"),
        ],
        "Run commands without `timeout` in front: it is not installed.",
        id="a wrapper that is not installed",
    ),
    pytest.param(
        [fails("mvn -q test", "zsh: command not found: mvn"), exits_0("./mvnw -q test")],
        "Run `./mvnw`, not `mvn`, which is not on the PATH.",
        id="a build tool's own wrapper",
    ),
    pytest.param(
        [
            fails(
                "rspec spec/a_spec.rb",
                "Gem::LoadError: You have already activated rack 3.0, but your Gemfile "
                "requires rack 2.2. Prepending `bundle exec` to your command may solve "
                "this.",
            ),
            exits_0("bundle exec rspec spec/a_spec.rb"),
        ],
        "Run `bundle exec rspec`, not `rspec`.",
        id="a wrapper that is needed",
    ),
    pytest.param(
        [
            fails("docker-compose up -d", "bash: docker-compose: command not found"),
            exits_0("docker compose up -d"),
        ],
        "Run `docker compose up`, not `docker-compose up`: `docker-compose` is not on the PATH.",
        id="a program that became a subcommand",
    ),
    pytest.param(
        [
            fails('psql -U app -c "select 1"', "zsh: command not found: psql"),
            exits_0('docker compose exec -T db psql -U app -c "select 1"'),
        ],
        "Run `docker compose exec -T db psql`, not `psql`, which is not on the PATH.",
        id="a program in a container",
    ),
    pytest.param(
        [
            fails("bun test", "ReferenceError: document is not defined\n 3 fail"),
            exits_0("bun run test"),
        ],
        "Run `bun run test`, not `bun test`.",
        id="a script, not the runner's own command",
    ),
    pytest.param(
        [
            exits_0("cp a.json b.json", "overwrite b.json? (y/n [n]) not overwritten"),
            exits_0("command cp a.json b.json"),
        ],
        "Run `command cp`, not `cp`.",
        id="an alias that prompts",
    ),
    pytest.param(
        [
            fails("./scripts/check.sh", "bash: ./scripts/check.sh: Permission denied"),
            exits_0("bash scripts/check.sh"),
        ],
        "Run `bash scripts/check.sh`, not `./scripts/check.sh`, which is not executable.",
        id="a script that is not executable",
    ),
    pytest.param(
        [
            fails(
                "python3 manage.py check",
                "python3: can't open file '/home/dev/app/manage.py': [Errno 2] No such "
                "file or directory",
            ),
            exits_0("python3 src/manage.py check"),
        ],
        "Run `python3 src/manage.py check`, not `python3 manage.py check`.",
        id="a script in another folder",
    ),
    pytest.param(
        [
            fails(
                "python3 a.py",
                "Python was not found; run without arguments to install from the Microsoft Store",
            ),
            exits_0("python a.py"),
        ],
        "Run `python`, not `python3`.",
        id="Windows",
    ),
    pytest.param(
        [
            refused(
                "npm install", "PreToolUse:Bash hook error: [guard.sh]: Use pnpm in this repo."
            ),
            exits_0("pnpm install"),
        ],
        "Run `pnpm install`, not `npm install`, which a hook blocks.",
        id="what a hook asks for",
    ),
]

ARGUMENTS = [
    pytest.param(
        [fails("forge diff 7 --stat", "unknown flag: --stat"), exits_0("forge diff 7 --name-only")],
        "Do not pass `--stat` to `forge diff`: there is no such option. Use `forge "
        "diff --name-only` instead.",
        id="another option",
    ),
    pytest.param(
        [
            exits_0(
                "cat a.log | grep -oP 'id=\\d+'", "grep: invalid option -- P\nusage: grep [-abc]"
            ),
            exits_0("cat a.log | grep -oE 'id=[0-9]+'"),
        ],
        "Do not pass `-P` to `grep`: the version here has no such option. Use `grep -oE` instead.",
        id="one letter of a cluster, after a pipe",
    ),
    pytest.param(
        [
            fails(
                "uv run pytest --timeout=60 tests",
                "ERROR: usage: pytest [options] [file_or_dir]\npytest: error: "
                "unrecognized arguments: --timeout=60",
            ),
            exits_0("uv run pytest tests"),
        ],
        "Do not pass `--timeout` to `uv run pytest`: there is no such option.",
        id="an option that is dropped",
    ),
    pytest.param(
        [
            fails(
                "tree -L 2", "error: unexpected argument '-L' found\n\nUsage: lister tree [PATH]"
            ),
            exits_0("tree"),
        ],
        "Do not pass `-L` to `tree`: here it runs as `lister tree`, which has no such option.",
        id="a program that stands in for another",
    ),
    pytest.param(
        [
            fails(
                "cargo test --nocapture",
                "error: unexpected argument '--nocapture' found\n\n  tip: to pass "
                "'--nocapture' as a value, use '-- --nocapture'\n\nUsage: cargo test",
            ),
            exits_0("cargo test -- --nocapture"),
        ],
        "Put `--` before `--nocapture`, as in `cargo test -- --nocapture`.",
        id="an option that belongs after two dashes",
    ),
    pytest.param(
        [
            fails(
                "tool run --config a.toml",
                "error: unexpected argument '--config' found\nUsage: tool run",
            ),
            exits_0("tool --config a.toml run"),
        ],
        "Put `--config` before the subcommand, as in `tool --config run`.",
        id="an option that belongs before the subcommand",
    ),
    pytest.param(
        [
            fails(
                "cargo test parse_a parse_b",
                "error: unexpected argument 'parse_b' found\n\nUsage: cargo test "
                "[OPTIONS] [TESTNAME] [-- [ARGS]...]",
            ),
            exits_0("cargo test parse_"),
        ],
        "Give `cargo test` only one argument at a time: it rejects a second name or filter.",
        id="two filters",
    ),
    pytest.param(
        [
            exits_0("forge diff 7 -- src/a.rs 2>&1 | head", "accepts at most 1 arg(s), received 2"),
            exits_0("forge diff 7 | grep a.rs"),
        ],
        "Do not pass file paths to `forge diff`, which takes none: filter its output instead.",
        id="paths that are not taken",
    ),
    pytest.param(
        [
            fails("tracker comment 12 'hi there'", "Error: accepts 1 arg(s), received 2"),
            exits_0("tracker comment 12 --body 'hi there'"),
        ],
        "Run `tracker comment --body ...`: `tracker comment` takes no further positional argument.",
        id="an argument that needs its option",
    ),
    pytest.param(
        [
            exits_0(
                "cargo test -p net 2>&1 | tail -20",
                "error[E0432]: unresolved import `crate::tls`\n --> src/a.rs:3:5\n"
                "error: could not compile `net`",
            ),
            exits_0(
                "cargo test -p net --features tls 2>&1 | tail -20",
                "test result: ok. 3 passed; 0 failed",
            ),
        ],
        "Run `cargo test --features tls`, not plain `cargo test`.",
        id="an option that the build needs",
    ),
    pytest.param(
        [
            fails("cargo test", "test db::a ... FAILED\ntest result: FAILED. 9 passed; 1 failed"),
            exits_0("cargo test -- --test-threads=1"),
        ],
        "Run `cargo test -- --test-threads=1`, not plain `cargo test`.",
        id="an option that the tests need",
    ),
    pytest.param(
        [
            fails(
                "gh pr merge 41 --merge",
                "GraphQL: Merge commits are not allowed on this repository. (mergePullRequest)",
            ),
            exits_0("gh pr merge 41 --squash"),
        ],
        "Run `gh pr merge --squash`, not `gh pr merge --merge`.",
        id="an option that the server refuses",
    ),
    pytest.param(
        [
            fails("docker exec -it web ls", "the input device is not a TTY"),
            exits_0("docker exec web ls"),
        ],
        "Run `docker exec web ls` without `-it`.",
        id="an option that needs a terminal",
    ),
    pytest.param(
        [fails("npx vitest", "Command timed out after 2m 0s"), exits_0("npx vitest run")],
        "Run `npx vitest run`, not plain `npx vitest`.",
        id="watch mode",
    ),
    pytest.param(
        [
            fails(
                "dotnet build",
                "MSBUILD : error MSB1011: Specify which project or solution file to "
                "use because this folder contains more than one project or solution "
                "file.",
            ),
            exits_0("dotnet build Shop.sln"),
        ],
        "Run `dotnet build Shop.sln`, not plain `dotnet build`.",
        id="an operand that is asked for",
    ),
    pytest.param(
        [
            fails("pnpm test", " ERR_PNPM_NO_SCRIPT  Missing script: test"),
            exits_0("pnpm --filter web test"),
        ],
        "Run `pnpm --filter web test`, not `pnpm test`, which does not exist here.",
        id="one package of a monorepo",
    ),
]

NAMES = [
    pytest.param(
        [
            fails(
                "gh pr checks 4 --json name,conclusion",
                'Unknown JSON field: "conclusion"\nAvailable fields:\n  name\n  state',
            ),
            exits_0("gh pr checks 4 --json name,state"),
        ],
        "Do not ask `gh pr checks --json` for `conclusion`: there is no such field here."
        " It does have `state`.",
        id="a field",
    ),
    pytest.param(
        [
            fails(
                'gh issue create --title "a b" --label chore',
                "could not add label: 'chore' not found",
            ),
            exits_0('gh issue create --title "a b"'),
        ],
        "Do not pass `chore` to `gh issue create --label`, which does not accept it.",
        id="a label",
    ),
    pytest.param(
        [
            fails(
                "cargo test -p core",
                "error: package ID specification `core` did not match any packages",
            ),
            exits_0("cargo test -p shop-core"),
        ],
        "With `cargo test`, use `-p shop-core`, not `core`.",
        id="a package",
    ),
    pytest.param(
        [
            fails(
                "git diff main...HEAD --stat",
                "fatal: ambiguous argument 'main...HEAD': unknown revision or path not "
                "in the working tree.",
            ),
            exits_0("git diff master...HEAD --stat"),
        ],
        "With `git diff`, use `master`, not `main`.",
        id="a branch in a range",
    ),
    pytest.param(
        [
            fails(
                'sqlite3 app.db "select title from jobs"',
                "Error: in prepare, no such column: title",
            ),
            exits_0('sqlite3 app.db ".schema jobs"'),
            exits_0('sqlite3 app.db "select name from jobs"'),
        ],
        "With `sqlite3`, use `name`, not `title`.",
        id="a column inside a query",
    ),
    pytest.param(
        [
            fails(
                "xcodebuild test -scheme App -destination 'platform=iOS Simulator,name=iPhone 15'",
                "xcodebuild: error: Unable to find a device matching the provided "
                "destination specifier:\n { platform:iOS Simulator, OS:latest, "
                "name:iPhone 15 }",
            ),
            exits_0("xcrun simctl list"),
            exits_0(
                "xcodebuild test -scheme App -destination 'platform=iOS "
                "Simulator,name=iPhone 17 Pro'"
            ),
        ],
        "With `xcodebuild test`, use `-destination platform=iOS Simulator,name=iPhone "
        "17 Pro`, not `platform=iOS Simulator,name=iPhone 15`.",
        id="a value that the error does not quote",
    ),
    pytest.param(
        [
            fails("forge api repos/acme/shop/issues/7/notes/881", "forge: Not Found (HTTP 404)"),
            exits_0("forge api repos/acme/shop/issues/notes/881"),
        ],
        "Call `forge api repos/acme/shop/issues/notes/<note>`, not "
        "`.../issues/<issue>/notes/<note>`, which gives 404.",
        id="an API route",
    ),
    pytest.param(
        [
            exits_0("curl -s http://localhost:8000/api/v1/health", '{"detail":"Not Found"}'),
            exits_0("curl -s http://localhost:8000/health", '{"ok":true}'),
        ],
        "Call `curl -s http://localhost:8000/health`, not "
        "`http://localhost:8000/api/v1/health`, which gives 404.",
        id="a local route, with a good status",
    ),
    pytest.param(
        [
            fails(
                "git add src/a.ts out/app.css",
                "The following paths are ignored by one of your .gitignore files:\n"
                "out\nhint: Use -f",
            ),
            exits_0("git add src/a.ts"),
        ],
        "Leave `out` out of `git add`: it is gitignored.",
        id="an ignored path",
    ),
    pytest.param(
        [
            fails("npm run typecheck", 'npm error Missing script: "typecheck"'),
            exits_0("npx tsc --noEmit"),
        ],
        "Run `npx tsc --noEmit`, not `npm run typecheck`, which does not exist here.",
        id="a script, and the tool that does its job",
    ),
    pytest.param(
        [
            fails("make tests", "make: *** No rule to make target 'tests'.  Stop."),
            exits_0("make test"),
        ],
        "Run `make test`, not `make tests`, which does not exist here.",
        id="a target that is named alike",
    ),
    pytest.param(
        [
            fails("tracker issue get 12", 'Error: unknown command "get" for "tracker issue"'),
            exits_0("tracker issue --help"),
            exits_0("tracker issue show 12"),
        ],
        "Run `tracker issue show`, not `tracker issue get`, which does not exist here.",
        id="a subcommand with the same operands",
    ),
    pytest.param(
        [
            fails('rg -n "total" src', "bash: rg: command not found"),
            exits_0('grep -rn "total" src'),
        ],
        "Do not call `rg`: it is not installed here. Use `grep` instead.",
        id="a program, and another that searches the same",
    ),
    pytest.param(
        [
            fails("forge pr edit 41 --title 'a b'", "GraphQL: the boards field is deprecated"),
            exits_0("forge pr view 41"),
            exits_0("forge api repos/acme/shop/pulls/41 -X PATCH -f title='a b'"),
        ],
        'Run `forge api repos/acme/shop/pulls/<pull> -X PATCH -f title="..."`, not `forge pr edit '
        '--title "..."`.',
        id="another command for the same thing",
    ),
]

SETTINGS = [
    pytest.param(
        [
            fails(
                "pytest tests/test_a.py",
                "ERROR collecting tests/test_a.py\nE   ModuleNotFoundError: No module "
                "named 'shop'\n1 error in 0.1s",
            ),
            exits_0("PYTHONPATH=src pytest tests/test_a.py"),
        ],
        "Set `PYTHONPATH=src` when running `pytest`.",
        id="a variable",
    ),
    pytest.param(
        [
            fails(
                "python manage.py test",
                "django.core.exceptions.ImproperlyConfigured: Set the DATABASE_URL "
                "environment variable",
            ),
            exits_0("DATABASE_URL=postgres://app:hunter2@localhost/app python manage.py test"),
        ],
        "Set `DATABASE_URL=postgres://...@localhost/app` when running `python manage.py test`.",
        id="a variable that holds a password",
    ),
    pytest.param(
        [
            fails(
                "./gradlew test",
                "FAILURE: Build failed with an exception.\n> Unsupported class file "
                "major version 69",
            ),
            exits_0("JAVA_HOME=$(/usr/libexec/java_home -v 21) ./gradlew test"),
        ],
        "Set `JAVA_HOME=$(/usr/libexec/java_home -v 21)` when running `./gradlew test`.",
        id="a variable that is looked up",
    ),
    pytest.param(
        [
            fails(
                "gh pr list",
                "HTTP 401: Bad credentials (https://api.github.com/graphql)\nTry "
                "authenticating with:  gh auth login",
            ),
            exits_0("env -u GITHUB_TOKEN gh pr list"),
        ],
        "Unset `GITHUB_TOKEN` for `gh pr list`, as in `env -u GITHUB_TOKEN gh pr list`.",
        id="a variable to unset",
    ),
    pytest.param(
        [
            fails("go test ./...", "open /home/dev/.cache/go-build/ab/x-d: read-only file system"),
            exits_0("GOCACHE=/tmp/gocache go test ./..."),
        ],
        "Set `GOCACHE=$TMPDIR/gocache` when running `go test`.",
        id="a temporary folder",
    ),
    pytest.param(
        [
            fails(
                "cargo check",
                "error: could not find `Cargo.toml` in `/home/dev/app` or any parent directory",
            ),
            exits_0("cd src-tauri && cargo check"),
        ],
        "Run `cargo check` from `src-tauri/`, not from the repository root.",
        id="a folder",
    ),
    pytest.param(
        [
            fails(
                "npx vitest run apps/web/src/a.test.ts",
                'Error: Failed to resolve import "@/x"\n1 failed',
            ),
            exits_0("cd apps/web && npx vitest run src/a.test.ts"),
        ],
        "Run `npx vitest run` from `apps/web/`, not from the repository root.",
        id="a folder, with paths from there",
    ),
    pytest.param(
        [
            fails(
                "cd backend && pytest",
                "/bin/bash: line 1: cd: backend: No such file or directory",
                cwd=f"{ROOT}/frontend",
            ),
            exits_0("cd /home/dev/app/backend && pytest", cwd=f"{ROOT}/frontend"),
        ],
        "Run commands from the repository root, or `cd` by absolute path first: the "
        "shell stays in the folder of the last `cd`.",
        id="an earlier cd",
    ),
    pytest.param(
        [
            fails(
                "git add README.md",
                "fatal: pathspec 'README.md' did not match any files",
                cwd=f"{ROOT}/web",
            ),
            exits_0("cd /home/dev/app && git add README.md", cwd=f"{ROOT}/web"),
        ],
        "Run commands such as `git add` from the repository root, or `cd` by absolute "
        "path first: the shell stays in the folder of the last `cd`.",
        id="back to the root",
    ),
    pytest.param(
        [
            fails(
                "git add a && git commit -m 'a b'",
                "fatal: Unable to create '/home/dev/app/.git/index.lock': Operation not permitted",
            ),
            exits_0("git add a && git commit -m 'a b'", unsandboxed=True),
        ],
        "Run `git commit` outside the sandbox, which blocks writes to `.git`.",
        id="the sandbox and .git",
    ),
    pytest.param(
        [
            fails(
                "gh pr view 3", "error connecting to api.github.com\ncheck your internet connection"
            ),
            exits_0("gh pr view 3", unsandboxed=True),
        ],
        "Run `gh pr view` outside the sandbox, which blocks the network.",
        id="the sandbox and the network",
    ),
    pytest.param(
        [
            fails("pytest tests/", "zsh: command not found: pytest"),
            exits_0("source .venv/bin/activate && pytest tests/"),
        ],
        "Run `source .venv/bin/activate` before `pytest`.",
        id="an environment to enter",
    ),
    pytest.param(
        [
            fails(
                "pnpm build",
                "ERR_PNPM_UNSUPPORTED_ENGINE  Unsupported environment\nYour Node "
                'version is incompatible with "/home/dev/app".',
            ),
            exits_0("source ~/.nvm/nvm.sh && nvm use 22 && pnpm build"),
        ],
        "Run `source ~/.nvm/nvm.sh && nvm use 22` before `pnpm build`.",
        id="two settings in a row",
    ),
    pytest.param(
        [
            fails(
                "uv run pytest tests",
                "error: Failed to spawn: `pytest`\n  Caused by: No such file or "
                "directory (os error 2)",
            ),
            exits_0("uv sync --all-extras"),
            exits_0("uv run pytest tests"),
        ],
        "In a fresh checkout or worktree, run `uv sync --all-extras` before `uv run pytest`.",
        id="an install",
    ),
    pytest.param(
        [
            fails(
                "pnpm typecheck",
                "src/db.ts(3,10): error TS2305: Module '\"@prisma/client\"' has no "
                "exported member 'Cart'.",
            ),
            exits_0("pnpm prisma generate"),
            exits_0("pnpm typecheck"),
        ],
        "Run `pnpm prisma generate` before `pnpm typecheck`.",
        id="generated code",
    ),
    pytest.param(
        [
            fails(
                "go test ./store/...", "dial tcp 127.0.0.1:5432: connect: connection refused\nFAIL"
            ),
            exits_0("docker compose up -d db"),
            exits_0("go test ./store/..."),
        ],
        "Run `docker compose up -d db` before `go test`.",
        id="a service",
    ),
    pytest.param(
        [
            fails(
                "bin/rails test",
                "Migrations are pending. To resolve this issue, run:\n bin/rails db:migrate",
            ),
            exits_0("bin/rails db:migrate RAILS_ENV=test"),
            exits_0("bin/rails test"),
        ],
        "Run `bin/rails db:migrate RAILS_ENV=test` before `bin/rails test`.",
        id="a migration",
    ),
    pytest.param(
        [
            fails("npm test", "Error: Cannot find module 'left' from 'scratch/copy-X81ka2/a.js'"),
            exits_0("rm -rf scratch/copy-X81ka2"),
            exits_0("npm test"),
        ],
        "Delete stale leftovers in `scratch/` before running `npm test`, or it fails.",
        id="leftovers",
    ),
    pytest.param(
        [
            fails(
                "git branch -d topic",
                "error: cannot delete branch 'topic' used by worktree at '/w/topic'",
            ),
            exits_0("git worktree remove /w/topic && git branch -d topic"),
        ],
        "Run `git worktree remove` before `git branch -d`.",
        id="a step that the error names",
    ),
    pytest.param(
        [
            fails(
                "git push",
                "remote: Permission to acme/shop.git denied to other.\nfatal: unable "
                "to access 'https://github.com/acme/shop.git/': The requested URL "
                "returned error: 403",
            ),
            exits_0("gh auth switch --user acme"),
            exits_0("git push"),
        ],
        "Run `gh auth switch --user acme` before `git push`.",
        id="a step of no known sort",
    ),
    pytest.param(
        [
            fails(
                'git commit -m "a b"',
                "Diff in /home/dev/app/src/a.rs:3:\n-x\n+y\npre-commit failed",
            ),
            exits_0("cargo fmt"),
            exits_0('git add -u && git commit -m "a b"'),
        ],
        "Run `cargo fmt` after editing, before `git commit`.",
        id="a formatter before the commit hook",
    ),
]

REFUSALS = [
    pytest.param(
        [
            refused(
                "rm -rf site && make site",
                "Permission to use Bash with command rm -rf site && make site has been denied.",
            ),
            exits_0("make site"),
        ],
        "Leave `rm -rf` out of commands: a permission rule denies it.",
        id="a permission rule",
    ),
    pytest.param(
        [
            refused(
                'git commit -m "a b"',
                "PreToolUse:Bash hook error: [.claude/hooks/guard.sh]: BLOCKED: Do not "
                "commit to main. Create a feature branch first.",
            ),
            exits_0("git checkout -b fix/a"),
            exits_0('git commit -m "a b"'),
        ],
        'Heed the hook that blocks `git commit`: "Do not commit to main. Create a '
        'feature branch first."',
        id="a hook with a reason",
    ),
    pytest.param(
        [
            fails(
                "git push origin main",
                "remote: error: GH006: Protected branch update failed for "
                "refs/heads/main.\n ! [remote rejected] main -> main (protected branch "
                "hook declined)",
            ),
            exits_0("git checkout -b fix/a"),
            exits_0("git push -u origin fix/a"),
        ],
        "Do not push to `main`, which is protected: push a branch and open a pull request.",
        id="a protected branch",
    ),
    pytest.param(
        [
            fails(
                'git commit -m "Add cart totals"',
                "⧗   input: Add cart totals\n✖   subject may not be empty "
                "[subject-empty]\n✖   type may not be empty [type-empty]\n\n✖   found "
                "2 problems, 0 warnings\nhusky - commit-msg script failed (code 1)",
            ),
            exits_0('git commit -m "feat: add cart totals"'),
        ],
        "Write commit messages in the format that the hook checks, as in `feat: ...`: "
        "subject may not be empty.",
        id="a commit message",
    ),
]

QUIRKS = [
    pytest.param(
        [
            exits_0('forge note --body "Run `setup` first"', "zsh:1: command not found: setup"),
            exits_0("forge note --body 'Run `setup` first'"),
        ],
        "Put text that holds backticks in single quotes or a file when passing it to "
        "`forge note`: inside double quotes the shell runs it as a command.",
        id="backticks",
    ),
    pytest.param(
        [
            fails(
                "git add src/app/[id]/page.tsx", "zsh:1: no matches found: src/app/[id]/page.tsx"
            ),
            exits_0("git add 'src/app/[id]/page.tsx'"),
        ],
        "Quote arguments that hold `*`, `?` or `[`, as in `'.../[id]/...'`: zsh aborts "
        "a command whose glob matches nothing.",
        id="brackets in a path",
    ),
    pytest.param(
        [
            fails("pip install -e .[dev]", "zsh:1: no matches found: .[dev]"),
            exits_0("pip install -e '.[dev]'"),
        ],
        "Quote arguments that hold `*`, `?` or `[`, as in `'.[dev]'`: zsh aborts a "
        "command whose glob matches nothing.",
        id="brackets in a package",
    ),
    pytest.param(
        [
            fails(
                "git add src/app/(shop)/page.tsx",
                "bash: -c: line 1: syntax error near unexpected token `('",
            ),
            exits_0("git add 'src/app/(shop)/page.tsx'"),
        ],
        "Quote paths that hold parentheses, as in `'.../(shop)/...'`: the shell reads "
        "them as syntax.",
        id="parentheses",
    ),
    pytest.param(
        [
            fails(
                "sed -n 1,80p src/routes/$slug.tsx",
                "sed: can't read src/routes/.tsx: No such file or directory",
            ),
            exits_0("sed -n 1,80p 'src/routes/$slug.tsx'"),
        ],
        "Single-quote paths that hold `$`, as in `'.../$slug.tsx'`: the shell expands "
        "it as a variable.",
        id="a dollar sign",
    ),
    pytest.param(
        [
            fails(
                "jq '.[] | select(.n != 1)' a.json",
                "jq: error: syntax error\n.[] | select(.n \\!= 1)",
            ),
            exits_0("jq '.[] | select(.n == 1 | not)' a.json"),
        ],
        "Avoid `!` and `!=` in inline code for `jq`, since the shell tool turns `!` "
        "into `\\!`: negate in another way, or put the code in a file.",
        id="an escaped exclamation mark",
    ),
    pytest.param(
        [
            fails("make test; status=$?; echo $status", "zsh:1: read-only variable: status"),
            exits_0("make test; rc=$?; echo $rc"),
        ],
        "Do not name a shell variable `status`, which is read-only in zsh: use another "
        "name, such as `rc`.",
        id="a reserved variable",
    ),
    pytest.param(
        [
            fails("for path in a b; do wc -l $path; done", "zsh:1: command not found: wc"),
            exits_0("for file in a b; do wc -l $file; done"),
        ],
        "Do not name a shell variable `path`: zsh ties it to `PATH`, so no command is "
        "found after it.",
        id="a variable named path",
    ),
    pytest.param(
        [fails("echo === && make size", "zsh:1: == not found"), exits_0("echo '===' && make size")],
        "Quote words that start with `=`, as in `echo '==='`: zsh looks them up as commands.",
        id="equals signs",
    ),
    pytest.param(
        [
            fails(
                "git commit -F - <<'END'\nFix it\nEND",
                "zsh:1: can't create temp file for here document: operation not permitted",
            ),
            exits_0("git commit -m 'Fix it'"),
        ],
        "Pass text to `git commit` in a file or a plain quoted argument: heredocs fail "
        "in this shell.",
        id="a heredoc",
    ),
    pytest.param(
        [
            fails("rg -n '--depth' src", "rg: unrecognized flag --depth"),
            exits_0("rg -n -- '--depth' src"),
        ],
        "Put `-e` or `--` before a pattern that starts with a dash, or `rg` reads it as a flag.",
        id="a pattern with a dash",
    ),
    pytest.param(
        [
            fails(
                "sed -i 's/old/new/' src/a.rb",
                'sed: 1: "src/a.rb": unterminated substitute pattern',
            ),
            exits_0("sed -i '' 's/old/new/' src/a.rb"),
        ],
        "Write `sed -i ''`, not `sed -i`: this is BSD sed, which takes the next word as a suffix.",
        id="BSD sed",
    ),
    pytest.param(
        [
            fails(
                "git checkout main && git pull",
                "fatal: 'main' is already used by worktree at '/home/dev/app'",
            ),
            exits_0("git fetch origin && git checkout -b x origin/main"),
        ],
        "In a worktree, do not check out `main`, which another one holds: fetch, then "
        "branch from `origin/main`.",
        id="a branch in another worktree",
    ),
    pytest.param(
        [
            fails(
                "gh pr merge 12 --squash --delete-branch",
                "failed to run git: fatal: 'main' is already used by worktree at '/home/dev/app'",
            ),
            exits_0("gh pr view 12 --json state"),
        ],
        "In a worktree, run `gh pr merge` without `--delete-branch`: the merge goes "
        "through, and then its local clean-up fails.",
        id="a merge from a worktree",
    ),
    pytest.param(
        [
            fails(
                'git commit -m "a b"',
                "ruff-format......Failed\n- hook id: ruff-format\n- files were "
                "modified by this hook\n1 file reformatted",
            ),
            exits_0('git add -u && git commit -m "a b"'),
        ],
        "Run `pre-commit run` and stage what it reformats before `git commit`: a hook "
        "that modifies files fails the commit.",
        id="a hook that rewrites files",
    ),
    pytest.param(
        [
            fails(
                "cd C:\\work\\app && dotnet test",
                "/usr/bin/bash: line 1: cd: C:workapp: No such file or directory",
            ),
            exits_0('cd "C:/work/app" && dotnet test'),
        ],
        "Write Windows paths with forward slashes or in quotes, and `cd` without `/d`: "
        "the shell is bash, which drops bare backslashes.",
        id="backslashes",
    ),
    pytest.param(
        [
            fails(
                "cd web && npm test",
                "The token '&&' is not a valid statement separator in this version.",
            ),
            exits_0("cd web; npm test"),
        ],
        "Separate commands with `;`, not `&&`: the shell is Windows PowerShell 5.",
        id="PowerShell",
    ),
]


@pytest.mark.parametrize(
    ("story", "rule"), [*LAUNCHERS, *ARGUMENTS, *NAMES, *SETTINGS, *REFUSALS, *QUIRKS]
)
def test_a_mistake_that_recurs_becomes_one_proven_rule(story, rule):
    (found,) = lessons(story, story, story)
    assert found.rule == rule
    assert found.proven
    assert len({sighting.session for sighting in found.evidence}) == 3
