import subprocess


def git(folder, *words, check=True):
    done = subprocess.run(["git", "-C", folder, *words], capture_output=True, text=True)
    assert not check or done.returncode == 0, done.stderr
    return done.stdout.strip()


class HangingHook:
    """A pre-commit hook that waits until it is released."""

    def __init__(self, repo):
        self._folder = repo / ".git"
        hook = self._folder / "hooks" / "pre-commit"
        hook.write_text(
            "#!/bin/sh\ntouch .git/waiting\nuntil [ -e .git/go ]; do sleep 0.05; done\n"
        )
        hook.chmod(0o755)

    def is_waiting(self):
        return (self._folder / "waiting").exists()

    def release(self):
        (self._folder / "go").touch()


def new_commits(repo):
    """The number of commits after the fixture's first."""
    return int(git(repo, "rev-list", "--count", "HEAD")) - 1
