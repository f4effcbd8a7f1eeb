"""Run the tests with the lowest version that pyproject.toml allows of each dependency.

    trials/lowest.py [--python PATH] [--keep FOLDER] [--preload LIBRARY...] [pytest's options]

It installs from your package index. Give it the oldest Python and SQLite too; with micromamba:

    micromamba create -y -p old -c conda-forge python=3.11.0
    micromamba create -y -p sqlite -c conda-forge sqlite=3.34.0
    trials/lowest.py --python old/bin/python --preload {sqlite,old}/lib/libsqlite3.so.0

Python's own SQLite is preloaded second, for two functions that the old one lacks and we never call.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from scratch import HOME_VARIABLES, scratch_environment

ROOT = Path(__file__).resolve().parents[1]
VERSIONS = "import sqlite3, sys; print('Python', sys.version[:7], 'SQLite', sqlite3.sqlite_version)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--keep", type=Path, help="keep the environment here, for the next run")
    parser.add_argument("--preload", nargs="+", type=Path, default=[], help="for Linux")
    options, for_pytest = parser.parse_known_args()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pins = [wanted.split(",")[0].replace(">=", "==") for wanted in project["dependencies"]]
    assert all("==" in pin for pin in pins), "Each dependency needs a lower bound."
    print(*pins, flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        venv, source = (options.keep or Path(scratch, "venv")).absolute(), Path(scratch, "source")
        python = venv / "bin/python"
        if not python.exists():
            subprocess.run([options.python, "-m", "venv", venv], check=True)
        # A copy, so that the build leaves nothing in the checkout.
        for folder in ("bot", "core"):
            shutil.copytree(ROOT / folder, source / folder)
        for file in ("pyproject.toml", "README.md"):
            shutil.copy(ROOT / file, source)
        own = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        install = [python, "-m", "pip", "install", "--quiet", f"{source}[test]", *pins]
        subprocess.run(install, check=True, env=own)
        homes = scratch_environment(Path(scratch, "machine"))
        # The tests need the usual programs, and hide the agents among them themselves.
        environment = {name: homes[name] for name in HOME_VARIABLES}
        environment |= {"PATH": f"{python.parent}:{os.defpath}", "LANG": "C.UTF-8"}
        environment["LD_PRELOAD"] = ":".join(str(path.absolute()) for path in options.preload)
        subprocess.run([python, "-c", VERSIONS], check=True, env=environment)
        tests = [python, "-m", "pytest", "-q", "-p", "no:cacheprovider", *for_pytest]
        sys.exit(subprocess.run(tests, cwd=ROOT, env=environment, check=False).returncode)


if __name__ == "__main__":
    main()
