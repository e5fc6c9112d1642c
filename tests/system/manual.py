"""The manual's pages and fenced blocks, and a reader who types the examples in."""
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from harness import TIMEOUT, Client
from nats_tools import eventually

ROOT = Path(__file__).resolve().parents[2]
PAGES = [str(path.relative_to(ROOT))
         for pattern in ("*.md", "docs/*.md", "protocol/*.md", "examples/*/*.md",
                         "tests/bench/*.md")
         for path in sorted(ROOT.glob(pattern))]
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```\n", re.MULTILINE | re.DOTALL)


@dataclass
class Block:
    page: str
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"

    @property
    def source(self):
        """The file that it is an excerpt of, if its first line is a comment that names one."""
        named = re.match(r"(?:#|--|//|/\*) ([\w.-]+(?:/[\w.-]+)+)(?: \*/)?\n", self.text)
        return named and ROOT / named[1]

    def commands(self):
        """Pairs of a shell command and the output that is shown for it."""
        lines, found = self.text.splitlines(), []
        while lines:
            line = lines.pop(0)
            if self.language == "console" and not line.startswith("$ "):
                found[-1][1].append(line)
                continue
            while line.endswith("\\") or without_comment(line).count("'") % 2:
                line += "\n" + lines.pop(0)
            found.append((without_comment(line.removeprefix("$ ")), []))
        return [(command, shown) for command, shown in found if command]


def without_comment(line):
    return re.sub(r"(^|\s+)# .*", "", line)


def blocks_of(page):
    text = (ROOT / page).read_text()
    return [Block(page, text.count("\n", 0, found.start()) + 1, found[2],
                  re.sub(f"(?m)^{found[1]}", "", found[3])) for found in FENCE.finditer(text)]


def block_with(page, words):
    (block,) = (block for block in blocks_of(page) if words in block.text)
    return block


def assert_shown(shown, output):
    """`...` stands for any text. A line of JSON must be equal; elsewhere, numbers may differ."""
    if len(shown) == 1 and shown[0].startswith(("{", "[")) and "..." not in shown[0]:
        assert json.loads(output) == json.loads(shown[0])
    elif shown:
        pattern = re.sub(r"\d+", r"\\d+", re.escape("\n".join(shown)))
        pattern = re.sub(r"(\\d\+\\ \w+s)\b", r"\1?", pattern)  # "1 tick" for "60 ticks"
        pattern = re.sub(r"(\\ )*\\\.\\\.\\\.", ".*", pattern)
        assert re.fullmatch(pattern, output.rstrip("\n"), re.DOTALL), output


# Stands for `animd`, so that no example takes or reaches a default port, and `watch` ends.
WRAPPER = """#!/bin/sh
case "$1 $* " in
*" --listen "* | *" --connect "* | *" --help "*) ;;
serve*) set -- "$@" --listen tcp://127.0.0.1:0 --listen http://127.0.0.1:0 ;;
call* | watch*) set -- "$@" --connect "${DAEMON:?}" ;;
esac
case "$1 $* " in watch*" --frames "*) ;; watch*) set -- "$@" --frames 1 ;; esac
exec "$REAL_ANIMD" "$@"
"""
SERVERS = re.compile(r"animd serve |animd replay .*--listen |^nats-server ")
CLIENTS = re.compile(r"animd (call|watch)\b(?!.*--connect)|\b7420\b|\b7421\b")


class Reader:
    """Follows a page in a folder that looks like the repository's. One daemon runs at a time. If
    an example needs one before the page has started any, it serves the page's latest script."""

    def __init__(self, animd, folder):
        self.folder, self.script = folder, "examples/demo.lua"
        self.daemon = self.nats = self.address = self.log = None
        self.ports, self.logs = {}, 0
        self.receiver = socket.socket(type=socket.SOCK_DGRAM)
        self.receiver.bind(("127.0.0.1", 0))
        (folder / "build").mkdir()
        (folder / "build/animd").write_text(WRAPPER)
        (folder / "build/animd").chmod(0o755)
        for name in "examples", "tools", "clients":
            (folder / name).symlink_to(ROOT / name)
        shutil.copy(ROOT / "examples/mannequin.glb", folder)
        self.environment = {
            **os.environ, "REAL_ANIMD": str(animd), "ANIMD": str(folder / "build/animd"),
            "PATH": f"{folder}/build:{os.environ['PATH']}:/usr/sbin",
            "PYTHONPATH": str(ROOT / "clients/python")}

    def close(self):
        self.receiver.close()
        try:
            self.stop_daemon()
        finally:
            if self.nats:
                self.nats.kill()
                self.nats.wait()

    def stop_daemon(self):
        daemon, self.daemon = self.daemon, None
        if daemon:
            daemon.terminate()
            try:
                assert daemon.wait(TIMEOUT) == 0, self.log.read_text()
            finally:
                daemon.kill()

    def need_daemon(self):
        if not self.daemon:
            self.type(f"animd serve {self.script} --assets examples --paused")
        return self.address

    def exchange(self, *messages):
        """Sends requests, or the payloads of binary messages, and gives the last one's result."""
        client = Client(self.need_daemon())
        try:
            for message in messages:
                if isinstance(message, bytes):
                    client.send_binary(message)
                else:
                    client.send({"jsonrpc": "2.0", "id": 1, **message})
                reply = client.reply()
                assert "result" in reply, reply
            return reply["result"]
        finally:
            client.close()

    def call(self, method, /, **params):
        return self.exchange({"method": method, "params": params})

    def save_script(self, text):
        watching = self.daemon and "hero.lua" in self.daemon.args[-1] and (
            "--watch" in self.daemon.args[-1])
        reloads = self.log.read_text().count("reloaded") if watching else 0
        self.script = "hero.lua"
        for name in "hero.lua", "world.lua", "my.lua":
            (self.folder / "new").write_text(text)
            (self.folder / "new").replace(self.folder / name)
        if watching:
            eventually(lambda: self.log.read_text().count("reloaded") > reloads)
            assert "not reloaded" not in self.log.read_text()

    def run_python(self, text):
        """The daemon's address is its argument, and stands in for the default."""
        address = self.need_daemon()
        text = re.sub(r"(Client|connect)\(\)", rf"\1({address!r})", self.made_private(text))
        done = subprocess.run([sys.executable, "-c", text, address], cwd=self.folder, text=True,
                              env=self.environment, capture_output=True, timeout=TIMEOUT)
        assert (done.returncode, done.stderr) == (0, "")

    def made_private(self, command):
        """With every address that it names replaced by one of the test's own."""
        command = re.sub(r"(--listen \w+://)\S+", r"\g<1>127.0.0.1:0", command)
        command = re.sub(r"(--vmc (\w+@)?)\S+", rf"\g<1>127.0.0.1:{self.receiver.getsockname()[1]}",
                         command)
        command = re.sub(r"^nats-server", "nats-server -a 127.0.0.1 -p -1", command)
        command = re.sub(r"\b(7420|7421|4222)\b", lambda port: self.ports[port[0]], command)
        command = re.sub(r"unix:(/\w+)*/", "unix:", command)
        assert set(re.findall(r"://([^:/\s]+)", command)) <= {"127.0.0.1"}, command
        return command

    def spawn(self, command):
        self.logs += 1
        log = self.folder / f"build/{self.logs}.log"
        with open(log, "wb") as output:
            return subprocess.Popen(
                ["bash", "-o", "pipefail", "-c", command], cwd=self.folder, stdout=output,
                stderr=output, stdin=subprocess.DEVNULL, start_new_session=True,
                env={**self.environment, "DAEMON": self.address or ""}), log

    def await_log(self, process, log, pattern, count=1):
        """The matches, or None if the process ends first."""
        def found():
            return re.findall(pattern, log.read_text())
        try:
            eventually(lambda: len(found()) >= count or process.poll() is not None)
        except AssertionError:
            os.killpg(process.pid, signal.SIGKILL)
            raise
        return found() if len(found()) >= count else None

    def start_server(self, command):
        if command.startswith("nats-server"):
            self.nats, log = self.spawn("exec " + command)
            assert self.await_log(self.nats, log, "is ready"), log.read_text()
            self.ports["4222"] = re.search(r"client connections on \S+:(\d+)", log.read_text())[1]
            return 0, log.read_text()
        self.stop_daemon()
        daemon, self.log = self.spawn("exec " + command)
        addresses = self.await_log(daemon, self.log, r"listening on (\S+)\n",
                                   command.count("--listen") or 2)
        if not addresses:
            return daemon.wait() or 1, self.log.read_text()
        self.daemon, self.address = daemon, addresses[0].replace("unix:", f"unix:{self.folder}/")
        self.ports.update({"7420" if address.startswith("tcp") else "7421": address.split(":")[-1]
                           for address in addresses if not address.startswith("unix")})
        if "--nats" in command:
            assert self.await_log(daemon, self.log, "joined the fleet"), self.log.read_text()
        return 0, self.log.read_text()

    def run_to_end(self, command):
        process, log = self.spawn(command)
        # Without -N, nc shows what comes until it is interrupted.
        if re.search(r"\| nc (?!-N)", command):
            assert self.await_log(process, log, r'"result".*\n'), log.read_text()
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            return 0, log.read_text()
        try:
            return process.wait(TIMEOUT), log.read_text()
        finally:
            process.kill()

    def type(self, command, shown=()):
        """It must succeed, unless the page shows an error."""
        command = command.removesuffix("&")
        if SERVERS.search(command):
            status, output = self.start_server(self.made_private(command))
        else:
            if CLIENTS.search(command):
                self.need_daemon()
            if "animd replay" in command:
                self.stop_daemon()
            status, output = self.run_to_end(self.made_private(command))
        if shown and shown[0].startswith(("animd: ", "error: ")):
            assert status != 0, output
        else:
            assert status == 0 and not re.search(r'(?m)^(animd|error): |"error":{', output), output
        assert_shown(shown, output)
