"""Score `preview` with and without a real model behind an OpenAI-compatible endpoint.

    llama-server -m MODEL.gguf -c 4096 --host 127.0.0.1 --port 8080
    python trials/model_endpoint.py --url http://127.0.0.1:8080/v1 PROJECT

It needs the corpus in ../shared, and uses a scratch home.
"""

import argparse
import asyncio
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import tomlkit
from scratch import HOME_VARIABLES

from signkeeper.core.config.schema import ModelSettings
from signkeeper.core.model.check import check

SCORER = Path(__file__).resolve().parents[2] / "shared" / "tools" / "score.py"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url", required=True)
    parser.add_argument("--name", default="")
    parser.add_argument("projects", nargs="+")
    options = parser.parse_args()
    settings = ModelSettings(url=options.url, name=options.name, timeout_seconds=600)
    if error := asyncio.run(check(settings)):
        sys.exit(error)
    with tempfile.TemporaryDirectory() as home:
        config = {"model": settings.model_dump(exclude_unset=True)}
        Path(home, "config.toml").write_text(tomlkit.dumps(config))
        for flags in ([], ["--model"]):
            command = shlex.join([sys.executable, "-m", "signkeeper.bot.cli", "preview", *flags])
            print("preview", *flags, flush=True)
            subprocess.run(
                [sys.executable, SCORER, "--explain", "--command", command, *options.projects],
                env=os.environ | dict.fromkeys(HOME_VARIABLES, home),
                check=True,
            )


if __name__ == "__main__":
    main()
