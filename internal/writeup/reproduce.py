#!/usr/bin/env python3
"""Repeats a language server's failure, with nothing but Python 3.8.

usage: reproduce.py [SERVER [ARG...]]

It makes the project in a temporary folder, and sends the messages at the end of
this file as an editor would. The exit status is 1 if the server fails, 0 if it
does not, and 2 if it cannot be run.
"""

from __future__ import annotations

import base64
import json
import os
import queue
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Callable, TypedDict
from urllib.parse import unquote


class Run(TypedDict):
    root: str
    rootUri: str
    events: list[dict[str, Any]]
    buffer: bool


class Plan(TypedDict):
    title: str
    outcome: str
    command: list[str]
    rootMark: str
    seconds: float
    memoryLimit: int
    evidence: dict[str, Any]
    runs: list[Run]


class FailureError(Exception):
    """The server has died, hangs, or takes too much memory."""

    def __init__(self, outcome: str, words: str) -> None:
        super().__init__(words)
        self.outcome = outcome


class Editor:
    """Plays one run to one server process."""

    def __init__(self, plan: Plan, run: Run, command: list[str], root: Path) -> None:
        self.plan, self.run, self.root = plan, run, root
        self.command = [word.replace(plan["rootMark"], str(root)) for word in command]
        self.process: subprocess.Popen[bytes] | None = None
        self.inbox: queue.Queue[bytes | None] = queue.Queue(64)
        self.outbox: queue.Queue[bytes] = queue.Queue()
        self.settings: Any = {}
        self.asked: set[int] = set()
        self.replies: dict[int, list[Any]] = {}
        self.diagnostics: dict[str, Any] = {}
        self.notices: dict[str, set[str]] = {}  # by document, the methods heard since its last change
        self.flags: dict[str, Any] = {}  # by method, the last parameters
        self.weighed = 0.0  # when the server's memory was last read
        self.said = ""  # the end of what the server wrote where the fault should show

    def here(self, text: str) -> str:
        uri, root = self.root.as_uri(), self.root.as_posix()
        return text.replace(self.run["rootUri"], uri).replace(self.run["root"], root)

    def hear(self, data: bytes, request: object) -> None:
        if not self.quoted() and request == self.plan["evidence"].get("id"):
            self.said = self.said[-4096:] + data.decode(errors="replace")

    def quoted(self) -> bool:
        quote = self.here(self.plan["evidence"].get("quote", ""))
        return bool(quote) and (quote in self.said or json.dumps(quote)[1:-1] in self.said)

    def start(self) -> subprocess.Popen[bytes]:
        pipe = subprocess.PIPE
        process = subprocess.Popen(
            self.command, cwd=self.root, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
        )
        for work, stream in (self.write, process.stdin), (self.read, process.stdout), (self.log, process.stderr):
            threading.Thread(target=work, args=[stream], daemon=True).start()
        return process

    def write(self, stream: IO[bytes]) -> None:
        try:
            while True:
                data = self.outbox.get()
                while data:
                    data = data[os.write(stream.fileno(), data) :]
        except OSError:
            return  # A dead server shows as the end of its output.

    def read(self, stream: IO[bytes]) -> None:
        length = 0
        while line := stream.readline():
            self.hear(line, None)
            name, _, value = line.partition(b":")
            if name.lower().endswith(b"content-length") and value.strip().isdigit():
                length = min(int(value), 1 << 26)
            elif length and not line.strip():
                body = stream.read(length)
                if len(body) < length:
                    break  # The server died while it wrote.
                length = 0
                self.inbox.put(body)
        self.inbox.put(None)

    def log(self, stream: IO[bytes]) -> None:
        while data := os.read(stream.fileno(), 1 << 16):
            self.hear(data, None)
            os.write(2, data)

    def send(self, message: dict[str, Any]) -> None:
        body = self.here(json.dumps(message, ensure_ascii=False)).encode()
        self.outbox.put(b"Content-Length: %d\r\n\r\n" % len(body) + body)

    def receive(self, message: dict[str, Any]) -> None:
        method, params = message.get("method"), message.get("params") or {}
        if method and isinstance(params, dict):
            self.flags[method] = params
            self.notices.setdefault(unquote(str(params.get("uri"))), set()).add(method)
        if method is None:
            self.replies.setdefault(message.get("id", 0), []).append(message.get("result"))
        elif method == "textDocument/publishDiagnostics":
            self.diagnostics[params.get("uri", "").rpartition(self.root.name)[2]] = params.get("diagnostics")
        elif "id" in message:
            answers = {
                "workspace/configuration": [self.section(item.get("section")) for item in params.get("items", [])],
                "workspace/workspaceFolders": [{"uri": self.root.as_uri(), "name": "workspace"}],
                "workspace/applyEdit": {"applied": True},
            }
            self.send({"jsonrpc": "2.0", "id": message["id"], "result": answers.get(method)})

    def section(self, name: str | None) -> Any:
        value = self.settings
        for part in name.split(".") if name else []:
            value = value.get(part) if isinstance(value, dict) else None
        return value

    def weigh(self, process: subprocess.Popen[bytes]) -> None:
        """Holds for every outcome, since an endless loop may allocate too."""
        if time.monotonic() > self.weighed + 0.05:
            self.weighed = time.monotonic()
            if 0 < self.plan["memoryLimit"] < resident(process.pid):
                raise FailureError("memory", "the server passed the memory limit")

    def wait(self, done: Callable[[], bool], seconds: float) -> bool:
        process = self.process = self.process or self.start()
        deadline = time.monotonic() + seconds
        while not done() and not self.quoted():
            if time.monotonic() > deadline:
                return False
            self.weigh(process)
            try:
                body = self.inbox.get(timeout=0.1)
                if body is None:
                    raise FailureError("crash", f"the server ended with status {process.wait(60)}")
                message = json.loads(body)
                self.hear(body, None if "method" in message else message.get("id"))
                self.receive(message)
            except queue.Empty:
                continue
            except ValueError:
                raise FailureError("protocol", "the server wrote a message that is not JSON") from None
        return True

    def await_replies(self, ids: set[int]) -> None:
        if not self.wait(lambda: ids <= self.replies.keys(), self.plan["seconds"] if self.replies else 60):
            raise FailureError("hang", f"no reply to request {min(ids - self.replies.keys())}")

    def expect(self, method: str, about: str = "", flag: str = "") -> None:
        if about:
            self.wait(lambda: method in self.notices.get(unquote(self.here(about)), ()), self.plan["seconds"])
        else:
            self.wait(lambda: self.flags.get(method, {}).get(flag) is True, 60)

    def take(self, event: dict[str, Any]) -> None:
        if "send" in event:
            if event["send"].get("method") in ("textDocument/didOpen", "textDocument/didChange"):
                self.notices.pop(unquote(self.here(document(event["send"]))), None)
            self.send(event["send"])
            if "id" in event["send"]:
                self.asked.add(event["send"]["id"])
        elif "raw" in event:
            self.outbox.put(base64.b64decode(event["raw"]))
        elif "await" in event:
            self.await_replies({event["await"]})
        elif "expect" in event:
            self.expect(**event["expect"])
        elif "settings" in event:
            self.settings = event["settings"]
        elif "delete" in event:
            (self.root / event["delete"]).unlink(missing_ok=True)
        else:
            path = self.root / event["write"]
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(self.here(event.get("text", "")).encode())

    def feed(self) -> None:
        """Gives a fuzzing harness all messages at once, on its input and as a file."""
        for event in self.run["events"]:
            if "await" not in event and "expect" not in event:
                self.take(event)
        path = self.root.parent / "input"
        path.write_bytes(b"".join(self.outbox.queue))
        command = [str(path) if word == "@@" else word for word in self.command]
        try:
            with path.open("rb") as stream:
                command = command if command[1:] else [*command, str(path)]
                done = subprocess.run(command, cwd=self.root, stdin=stream, timeout=self.plan["seconds"], check=False)
        except subprocess.TimeoutExpired:
            raise FailureError("hang", "the harness did not end") from None
        if done.returncode:
            raise FailureError("crash", f"the harness ended with status {done.returncode}")

    def play(self, last: int | None = None) -> None:
        if self.run["buffer"]:
            self.feed()
            return
        try:
            for event in self.run["events"]:
                self.take(event)
                if last in self.replies:
                    return
            self.await_replies(self.asked)
            self.wait(lambda: False, 2)  # for what it does in the background
        finally:
            if self.process:
                end(self.process)

    def answer(self, request: int | None) -> str:
        value = self.replies[request][0] if request else self.diagnostics
        return canonical(value).replace(self.root.as_uri(), "").replace(str(self.root), "")


def document(message: dict[str, Any]) -> str:
    try:
        return str(message["params"]["textDocument"]["uri"])
    except (KeyError, TypeError):
        return ""  # The fault may be in a malformed message.


def canonical(value: Any) -> str:
    """Leaves out what may differ between two servers that agree."""
    if isinstance(value, dict):
        kept = {k: v for k, v in value.items() if v and k != "resultId" and (k != "data" or isinstance(v, list))}
        return "{" + ",".join(sorted(f"{key}:{canonical(member)}" for key, member in kept.items())) + "}"
    if isinstance(value, list):
        items = [canonical(item) for item in value]
        return "[" + ",".join(sorted(items) if value and isinstance(value[0], dict) else items) + "]"
    return json.dumps(value)


def resident(pid: int) -> int:
    """Counts what a process and its descendants hold, without the files that they map."""
    with suppress(OSError):
        if not Path("/proc/self/statm").exists():
            ps = subprocess.run(["ps", "-o", "rss=", "-g", str(pid)], capture_output=True, check=False)
            return sum(map(int, ps.stdout.split())) * 1024
        _, pages, shared, *_ = map(int, Path(f"/proc/{pid}/statm").read_text().split())
        children = " ".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children"))
        return (pages - shared) * os.sysconf("SC_PAGE_SIZE") + sum(resident(int(child)) for child in children.split())
    return 0  # It has ended, or this system does not tell.


def end(process: subprocess.Popen[bytes]) -> None:
    """Kills the whole group, since the command may be a wrapper around the server."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()


def verdict(plan: Plan, command: list[str], folder: Path) -> str | None:
    """Says how the server failed, if it did."""
    evidence = plan["evidence"]
    editors = [Editor(plan, run, command, folder / f"project{n}") for n, run in enumerate(plan["runs"])]
    try:
        for editor, last in zip(editors, [evidence.get("id"), evidence.get("freshId")]):
            editor.root.mkdir()
            editor.play(last if evidence.get("differs") else None)
    except FailureError as failure:
        answered = any("await" in event for event in plan["runs"][0]["events"])
        if answered and not editors[0].replies and not plan["runs"][0]["buffer"]:
            raise OSError(f"{failure} before it had initialised") from None
        if (failure.outcome == "crash") != (plan["outcome"] == "crash"):
            return f"it fails in another way: {failure}"
        return str(failure)
    if editors[0].quoted():
        return f"the server wrote {evidence['quote']}"
    if evidence.get("twice") and len(editors[0].replies[evidence["id"]]) > 1:
        return f"the server answered request {evidence['id']} twice"
    if evidence.get("differs"):
        edited, fresh = editors[0].answer(evidence.get("id")), editors[1].answer(evidence.get("freshId"))
        if edited != fresh:
            return f"the answers differ\nedited: {edited}\nfresh:  {fresh}"
    return None


def main(plan: Plan) -> int:
    given, recorded = sys.argv[1:], plan["command"]
    if given[:1] in (["-h"], ["--help"]):
        print(__doc__)
        return 0
    name = given[0] if given else recorded[0]
    program = shutil.which(name) or (None if given else shutil.which(Path(name).name))
    if not program:
        print(f"There is no {name}: give the server's path.", file=sys.stderr)
        return 2
    for number in {signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)}:
        signal.signal(number, signal.default_int_handler)  # so that the server is ended too
    with tempfile.TemporaryDirectory() as folder:
        try:
            failure = verdict(plan, [os.path.abspath(program), *(given[1:] or recorded[1:])], Path(folder).resolve())
        except OSError as error:
            print(f"Cannot run {name}: {error}", file=sys.stderr)
            return 2
    print(f"Reproduced: {failure}" if failure else "Not reproduced.")
    print(f"Expected: {plan['title']}")
    return 1 if failure else 0


PLAN = r'''{}'''

if __name__ == "__main__":
    status = main(json.loads(PLAN))
    sys.stdout.flush()
    os._exit(status)  # A reader may be blocked on a pipe that the server's child holds.
