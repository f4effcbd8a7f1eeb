"""Install the service against a stand-in for systemd, which starts the real daemon from the unit.

Telegram can be reached only through a proxy, with a certificate of our own, so the daemon works
only if the unit carries the terminal's variables. It needs Linux and `openssl`. No real service is
installed.
"""

import os
import re
import shlex
import signal
import socket
import ssl
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from scratch import scratch_environment

from tests.support.proxy import Proxy
from tests.support.running import failed_wrapper, spawn, work, write_config
from tests.support.telegram import TOKEN, FakeTelegram

HOST = "127.0.0.2"  # nothing listens there, and it is not taken for this machine


def stand_in(program: str, words: list[str]) -> int:
    """`systemctl`, `journalctl` or `loginctl`."""
    home = Path.home()
    log, pid = home / "journal", home / "pid"

    def is_active() -> bool:
        with suppress(OSError):
            return ") Z " not in Path(f"/proc/{pid.read_text()}/stat").read_text()
        return False

    if program == "journalctl":
        print(log.read_text()[-500:])
    elif program == "loginctl":
        print("Linger=no")
    elif "is-active" in words:
        return 0 if is_active() else 3
    elif "disable" in words and is_active():
        os.kill(int(pid.read_text()), signal.SIGTERM)
        until(lambda: not is_active())
    elif "enable" in words:
        unit = (home / ".config/systemd/user/signkeeper.service").read_text().replace("%%", "%")
        given = [shlex.split(row)[0] for row in re.findall(r"^Environment=(.*)", unit, re.M)]
        environment = {name: os.environ.get(name, "") for name in ("HOME", "PYTHONPATH")}
        environment |= dict(each.split("=", 1) for each in given)
        [command] = re.findall(r"^ExecStart=(.*)", unit, re.M)
        with log.open("w") as out:
            daemon = subprocess.Popen(shlex.split(command), env=environment, stdout=out, stderr=out)
        pid.write_text(str(daemon.pid))
    return 0


def until(condition):
    deadline = time.monotonic() + 90
    while not (value := condition()):
        assert time.monotonic() < deadline, "It did not happen."
        time.sleep(0.1)
    return value


def run(*words: str, says: tuple[str, ...], code: int = 0) -> None:
    with spawn(*words) as command:
        said = "".join(command.communicate())
    print(f"$ signkeeper {' '.join(words)}\n{said}")
    assert command.returncode == code and all(part in said for part in says), says
    assert "Traceback" not in said and "hunter2" not in said


def play(folder: Path, telegram: FakeTelegram, proxy: Proxy) -> None:
    (project := folder / "app").mkdir()
    work(project, failed_wrapper(), sessions=3)
    settings = telegram.config(api_url=f"https://{HOST}:{proxy.target[1]}")
    with socket.create_server(("127.0.0.1", 0)) as busy:
        write_config(telegram=settings, api={"port": busy.getsockname()[1], "token": "k" * 32})
        run("service", "install", says=("did not start", "cannot listen on port"), code=1)
    run("doctor", says=("installed, but not running",), code=1)

    write_config(telegram=settings).chmod(0o600)
    os.environ.update(all_proxy=f"socks5://me:hunter2@{proxy.address}")
    run("service", "install", says=("is running", "certificate is not trusted", "enable-linger"))
    os.environ["SSL_CERT_FILE"] = str(folder / "cert.pem")
    run("doctor", says=("not trusted", "this terminal's SSL_CERT_FILE"), code=1)

    os.environ.update(https_proxy=f"http://me:hunter2@{proxy.address}")
    run("service", "install", says=("is running", "https_proxy"))
    until(lambda: telegram.cards)
    assert {("socks", "me:hunter2"), ("CONNECT", "me:hunter2")} == proxy.seen
    run("doctor", says=("its own", "can reach the chat"))

    with spawn("init", "--reviewer") as init:
        print(TOKEN, file=init.stdin, flush=True)
        link = next(row for row in init.stdout if "t.me/" in row)
        telegram.type(f"/start {link.partition('=')[2]}", user=43)
        print(said := init.stdout.read() + init.stderr.read())
    assert "now uses these settings" in said
    telegram.type("/status", user=43)
    until(lambda: any(sent.chat == 43 and "pending" in sent.text for sent in telegram.messages))
    print(log := (Path.home() / "journal").read_text())
    assert "Traceback" not in log and "hunter2" not in log


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, telegram = Path(scratch), FakeTelegram()
        request = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem"
        names = f"-subj /CN=trial -addext subjectAltName=IP:{HOST}"
        subprocess.run(f"{request} {names}".split(), cwd=folder, check=True, capture_output=True)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(folder / "cert.pem", folder / "key.pem")
        server = telegram._server
        accept = server.get_request
        server.get_request = lambda: (tls.wrap_socket(accept()[0], server_side=True), "")
        environment = scratch_environment(folder) | {"PYTHONPATH": os.environ.get("PYTHONPATH", "")}
        os.environ.clear()
        os.environ.update(environment)
        for name in ("systemctl", "journalctl", "loginctl"):
            script = shlex.join([sys.executable, str(Path(__file__).resolve()), name])
            (folder / "PATH" / name).write_text(f'#!/bin/sh\nexec {script} "$@"\n')
            (folder / "PATH" / name).chmod(0o755)
        with Proxy(server.server_port) as proxy:
            try:
                play(folder, telegram, proxy)
            finally:
                run("service", "uninstall", says=("Removed",))
    print("Passed.")


if __name__ == "__main__":
    sys.exit(stand_in(sys.argv[1], sys.argv[2:]) if sys.argv[1:] else main())
