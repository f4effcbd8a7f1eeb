"""Signs must pass the real Prettier and markdownlint at their defaults, apart from line length.

    npm install --prefix /tmp/linters prettier markdownlint-cli
    .venv/bin/python trials/formatters.py /tmp/linters [FOLDER]

It adds signs of every layout to many kinds of file, with many kinds of text. No file may get a
complaint that it did not have before, and an undo must give back its bytes. FOLDER adds the
Markdown files below it as hosts, each as it is and as Prettier formats it. Last, `signkeeper add`
and `undo` must commit in a repository whose pre-commit hook runs both tools.
"""

import json
import random
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from scratch import scratch_environment

from signkeeper.core.domain.sign import Layout, Sign
from signkeeper.core.instructions.editor import add, remove
from signkeeper.core.instructions.outline import FILE_MARK
from signkeeper.core.instructions.signs import marked_signs, render

NODE = shutil.which("node") or "node"
APP = "# App\n\nKeep changes small.\n"
HOSTS = {
    "new": FILE_MARK + "\n",
    "empty": "",
    "only a comment": "<!-- Rules go here. -->\n",
    "only front matter": "---\npaths:\n  - db/**\n---\n",
    "titled front matter": "---\ntitle: App\n---\n",
    "only an import": "@AGENTS.md\n",
    "plain": APP,
    "no final newline": APP.rstrip(),
    "CRLF": APP.replace("\n", "\r\n"),
    "byte-order mark": "\ufeff" + APP,
    "ends in a list": f"{APP}\n- One\n  - Two\n",
    "ends in numbers": f"{APP}\n1. One\n2. Two\n",
    "ends in a fence": f"{APP}\n```sh\nmake\n```\n",
    "ends in a table": f"{APP}\n| a   | b   |\n| --- | --- |\n| 1   | 2   |\n",
    "ends in a quote": f"{APP}\n> Mind this.\n",
    "ends in a link": "# App\n\nSee [docs].\n\n[docs]: https://example.org\n",
    "stars": f"{APP}\n* One\n",
    "underscores": f"{APP}\nBe __very__ careful.\n",
    "underlined": "App\n===\n\nText.\n",
    "closed headings": "# App #\n\nText.\n",
    "empty Signs": f"{APP}\n## Signs\n\n## Next\n\nText.\n",
    "Signs with bullets": f"{APP}\n## Signs\n\n- Mine\n\n## Next\n\nText.\n",
    "Signs with sections": f"{APP}\n## Signs\n\n### Mine\n\nText.\n\n## Next\n\nText.\n",
    "the same title": f"{APP}\n## Use the wrapper\n\nText.\n",
    "a managed block": f"{APP}\n## Signs\n\n<!-- kit:start -->\n\nText.\n\n<!-- kit:end -->\n",
    "a mapped heading": f"{APP}\n## Database\n\n- Mine\n\n### Indexes\n\nText.\n",
    "learnings": f"{APP}\n## Improvement Loop Learnings\n\n### What Works\n\n- **Old**: x\n",
}
TEXTS = [
    "Run `./gradlew`, not `gradle`.",
    "Never edit *.gen.ts or **/dist/**; see __init__.py, _private and snake_case.",
    "**Never** use *stars*, _lines_ or ~~waves~~ where 2 * 3 < 7.",
    "Pass <file> to `run <file>`, then read @notes.md & mail dev@example.org.",
    "See https://example.org/a_b?c=1, www.example.org and [the guide](docs/guide.md).",
    "Index with a[0][1], f(x)[2] or [x](#nowhere), not ![](a.png).",
    "Start with `feat: `, not `` `feat` `` or `` feat ``.  Two spaces.",
    "Steps:\n1. Build\n3) Test\n- one\n* two\n+ three\n\n# Done\n> so\n---",
    "Run:\n```sh\nif true; then\n\tmake `pwd`\nfi\n```\n**Origin**: not a field",
    "Use C:\\tools\\ or $HOME/$USER, and pay $5!",
    "| a | b |\n|---|---|\n| 1 | 2 |",
    "[X] Write C#",
    "常に`pnpm`を使う。npmは_使わない_。",
]
PIECES = [*"*_`\\<>[]()!#|~$&@:.-+= \n\t", "**", "__", "``", "```", "1. ", "- ", "<!--", "-->"]
PIECES += ["word", "a", " ", " ", " b ", "é", "語", "http://a.io/", "a@b.io", "www.", "&amp;"]
RANDOM_TEXTS = 1000
FORMS = {
    "section": {},
    "short section": {"problem": "", "origin": ""},
    "bullet": {"layout": Layout.BULLET},
    "mapped": {"layout": Layout.BULLET, "heading": "### Database"},
    "learning": {"layout": Layout.LEARNING, "learning": "success", "date": "2026-01-19"},
}


@dataclass
class Linters:
    modules: Path

    def prettier(self, *words: str) -> list[str]:
        return [NODE, str(self.modules / "prettier/bin/prettier.cjs"), *words]

    def markdownlint(self, *words: str) -> list[str]:
        program = self.modules / "markdownlint-cli/markdownlint.js"
        return [NODE, str(program), *words, "--disable", "MD013"]

    def complaints(self, texts: list[str]) -> list[Counter[str]]:
        """For each text, how often it breaks each rule."""
        found: list[Counter[str]] = [Counter() for _ in texts]
        with tempfile.TemporaryDirectory() as folder:
            write_all(Path(folder), texts)
            listed = run(self.prettier("--list-different", "."), folder)
            assert listed.returncode < 2, listed.stderr
            for name in listed.stdout.split():
                found[int(Path(name).stem)]["Prettier"] += 1
            report = Path(folder, "report.json")
            run(self.markdownlint("--json", "--output", str(report), "."), folder)
            for error in json.loads(report.read_text() or "[]"):
                found[int(Path(error["fileName"]).stem)][error["ruleNames"][0]] += 1
        return found

    def formatted(self, texts: list[str]) -> list[str]:
        with tempfile.TemporaryDirectory() as folder:
            paths = write_all(Path(folder), texts)
            run(self.prettier("--write", "."), folder)
            return [path.read_bytes().decode() for path in paths]


def write_all(folder: Path, texts: list[str]) -> list[Path]:
    paths = [folder / f"{number}.md" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_bytes(text.encode())
    return paths


def run(
    command: list[str], folder: str | Path, environment: dict[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    # Without HOME, neither tool finds a user's own settings.
    return subprocess.run(
        command, cwd=folder, env=environment or {}, capture_output=True, text=True, check=False
    )


def sign(sign_id: str, form: str, text: str = "") -> Sign:
    fields = {
        "title": text or "Use the wrapper",
        "problem": text or "`gradle` is not on the PATH.",
        "solution": text or "Run `./gradlew`.",
        "origin": "seen in 3 sessions, 2026-01-19",
    }
    return Sign(id=sign_id, **(fields | FORMS[form]))


def cases(real_hosts: dict[str, str]) -> list[tuple[str, str, list[Sign]]]:
    found = [
        (f"{name}, {form}", host, [sign("a1", form), sign("a2", form)])
        for name, host in HOSTS.items()
        for form in FORMS
    ]
    found += [
        (f"{name}, every form", host, [sign(f"a{n}", form) for n, form in enumerate(FORMS)])
        for name, host in HOSTS.items()
    ]
    found += [
        (name, host, [sign("a1", "section"), sign("a2", "bullet")])
        for name, host in real_hosts.items()
    ]
    found += [(repr(text), APP, [sign("a1", form, text)]) for text in TEXTS for form in FORMS]
    seeded = random.Random(1)
    for _ in range(RANDOM_TEXTS):
        text = "".join(seeded.choices(PIECES, k=seeded.randint(1, 8)))
        text = seeded.choice(["{} it", "Use {}", "Use {} it"]).format(text)
        found.append((repr(text), APP, [sign("a1", "section", text), sign("a2", "bullet", text)]))
    return found


def check_files(linters: Linters, real_hosts: dict[str, str]) -> list[str]:
    tried = cases(real_hosts)
    hosts = list(dict.fromkeys(host for _, host, _ in tried))
    before = dict(zip(hosts, linters.complaints(hosts), strict=True))
    texts = [add(host, *signs) for _, host, signs in tried]
    faults = []
    for (name, host, signs), text, after in zip(
        tried, texts, linters.complaints(texts), strict=True
    ):
        if new := after - before[host]:
            faults.append(f"{name}: {', '.join(new)}")
        if remove(text, *(added.id for added in signs)) != host:
            faults.append(f"{name}: undo changed the file")
        read = {sign_id: render(found) for sign_id, found in marked_signs(text).items()}
        if read != {added.id: render(added) for added in signs}:
            faults.append(f"{name}: a sign did not read back")
    print(f"{len(tried):,} files, from {len(hosts)} hosts")
    return faults


def check_hook(linters: Linters, layout: str) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        environment = scratch_environment(Path(folder))
        Path(environment["SIGNKEEPER_HOME"], "config.toml").write_text(
            f'[signs]\nlayout = "{layout}"\n'
        )
        root = Path(folder, "app")
        run(["git", "init", "-qb", "main", str(root)], folder, environment)
        (root / "README.md").write_text(APP)
        hook = root / ".git/hooks/pre-commit"
        checks = (linters.prettier("--check", "."), linters.markdownlint("."))
        hook.write_text("#!/bin/sh\n" + " && ".join(map(" ".join, checks)) + "\n")
        hook.chmod(0o755)
        signkeeper = [sys.executable, "-m", "signkeeper.bot.cli"]
        steps = [["git", "add", "."], ["git", "commit", "-qm", "Start"]]
        for text in TEXTS[:3]:
            fields = ["--title", "A rule.", "--problem", "It fails.", "--solution", text]
            steps.append([*signkeeper, "add", *fields, "--apply"])
        steps += [[*signkeeper, "undo", number] for number in "213"]
        # The code under trial need not be installed.
        environment["PYTHONPATH"] = ":".join(sys.path)
        outputs = [run(step, root, environment) for step in steps]
        commits = run(["git", "rev-list", "--count", "HEAD"], root, environment).stdout.strip()
        if commits == "7" and not (root / "CLAUDE.md").exists():
            return []
        return [f"hook, {layout}: {output.stdout}{output.stderr}" for output in outputs]


def main(installed: str, folder: str = "") -> None:
    linters = Linters(Path(installed, "node_modules").resolve())
    paths = sorted(Path(folder).rglob("*.md")) if folder else []
    real = {str(path): path.read_bytes().decode() for path in paths if path.is_file()}
    formatted = linters.formatted(list(real.values()))
    real |= {f"{name}, formatted": text for name, text in zip(real, formatted, strict=True)}
    faults = check_files(linters, real)
    faults += [fault for layout in ("section", "bullet") for fault in check_hook(linters, layout)]
    print(*faults, f"{len(faults)} faults", sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main(*sys.argv[1:])
