import subprocess


def git(folder, *words, check=True):
    done = subprocess.run(["git", "-C", folder, *words], capture_output=True, text=True)
    assert not check or done.returncode == 0, done.stderr
    return done.stdout.strip()
