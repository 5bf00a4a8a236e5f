"""Real servers on loopback, and a client for Quoth's."""

import json
import os
import random
import re
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import pytest
import uvicorn

from quoth.home import Home
from quoth.web.app import App
from tests.support.forking import Forked, can_fork

# Below those that Linux and macOS hand out, and above those that browsers refuse.
_UNASSIGNED_PORTS = range(11_000, 32_000)
_PACKAGES = {
    "nginx": "nginx-light",
    "rrsync": "rsync",
    "systemd-analyze": "systemd",
    "WebKitWebDriver": "webkit2gtk-driver",
    "Xvfb": "xvfb",
}


def until(condition, timeout_s=30, every_s=0.02):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(every_s)
    return result


def program(name):
    """CI installs every program, so only elsewhere may a missing one skip a test."""
    path = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    if not path:
        missing(name)
    return path


def missing(name):
    how = f"sudo apt-get install {_PACKAGES.get(name, name)}"
    if name == "actionlint":
        how = "micromamba install --channel conda-forge actionlint"
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed. Run `{how}`.")


def free_port():
    """One that the kernel gives to no other socket before the test comes to use it."""
    for port in random.SystemRandom().sample(_UNASSIGNED_PORTS, 100):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise AssertionError("no port is free")


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Clock:
    def __init__(self, now=1_800_000_000.0):
        self.now = now

    def __call__(self):
        return self.now


class Events:
    """A finished stream."""

    def __init__(self, body):
        frames = re.findall(r"event: (\w+)\ndata: (.*)\n\n", body)
        self.wire = [(name, json.loads(data)) for name, data in frames]
        self.all = [(name, data) for name, data in self.wire if name != "resume"]
        self.names = [name for name, _ in self.all]
        assert (self.wire[0][0], self.wire[-1]) == ("sources", self.all[-1])
        assert [n for n in self.names if n in ("done", "error")] == self.names[-1:]
        self.text = "".join(data["text"] for data in self.named("text"))
        self.citations = self.named("citation")
        self.sources = [source["url"] for source in self.named("sources")[-1]["sources"]]
        self.end = self.all[-1][1]

    def named(self, name):
        return [data for each, data in self.all if each == name]

    @property
    def html(self):
        blocks = []
        for update in self.named("html"):
            if "blocks" in update:
                blocks[update["at"] :] = update["blocks"]
        return "".join(blocks)


class Client:
    def __init__(self, url, ask_root="/ask"):
        self.url = url
        self.port = int(url.rpartition(":")[2])
        self.ask_root = ask_root
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=0)
        # It speaks plain HTTP, and loading the certificates would take longer than most requests.
        trusting_none = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self.http = httpx2.Client(
            base_url=url, timeout=60, trust_env=False, limits=limits, verify=trusting_none
        )

    def post(self, question="What is the default port?", headers=None, **fields):
        body = {"question": question, **fields}
        return self.http.post(f"{self.ask_root}/stream", json=body, headers=headers)

    def ask(self, *question, **fields):
        response = self.post(*question, **fields)
        assert response.status_code == 200, response.text
        return Events(response.text)

    def stream(self, question="What is the default port?", **options):
        body = {"question": question}
        return self.http.stream("POST", f"{self.ask_root}/stream", json=body, **options)

    def raw(self, request):
        connection = socket.create_connection(("127.0.0.1", self.port), timeout=30)
        connection.sendall(request)
        return connection


def read_until(chunks, wanted):
    seen = ""
    while wanted not in seen:
        seen += next(chunks)
    return seen


class ThreadServer(Client):
    """Quoth in this process, which starts quickly and can take a fake clock."""

    def __init__(self, folder, clock=time.time, port=0):
        self.folder = folder
        self.app = App(Home.open(folder), clock)
        config = uvicorn.Config(
            self.app, lifespan="on", ws="none", log_config=None, access_log=False
        )
        config.timeout_graceful_shutdown = 1
        self._server = uvicorn.Server(config)
        listener = socket.create_server(("127.0.0.1", port), backlog=2048)
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        super().__init__(url, self.app.follower.served.ask_root)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()
        until(lambda: self._server.started, every_s=0.002)

    def close(self):
        self.http.close()
        self._server.should_exit = True
        self._thread.join()


class ProcessServer(Client):
    """`quoth serve`, as an owner runs it. With `python`, it does its own imports too."""

    def __init__(self, folder, *arguments, env=None, python=None):
        self.folder = folder
        self._log = folder / f".server-{time.monotonic_ns()}.log"
        arguments, env = ["serve", "--port", "0", *map(str, arguments)], os.environ | (env or {})
        with self._log.open("w") as log:
            if python or not can_fork():
                command = [python or sys.executable, "-m", "quoth", *arguments]
                self.process = subprocess.Popen(
                    command, cwd=folder, env=env, stdout=log, stderr=log, start_new_session=True
                )
            else:
                self.process = Forked("quoth", arguments, folder, env, log, log)
        pattern = r"serving (http://[\d.:]+)(\S*): "
        until(lambda: re.search(pattern, self.log) or self.process.poll() is not None, 90)
        started = re.search(pattern, self.log)
        assert started, self.log
        super().__init__(started[1], f"{started[2]}ask")
        assert self.http.get(f"{self.ask_root}/health").status_code == 200

    @property
    def log(self):
        return self._log.read_text()

    def close(self):
        """kill -9, workers included."""
        self.http.close()
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


class RedisServer:
    def __init__(self, folder):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self._folder = folder
        self.start()

    def start(self):
        options = ["--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]
        command = [program("redis-server"), *options]
        self.process = subprocess.Popen(command, cwd=self._folder, stdout=subprocess.DEVNULL)
        until(lambda: is_listening(self.port))
        until(lambda: self._command("PING") == b"+PONG")

    def save(self):
        """Write the snapshot that the next start loads."""
        assert self._command("SAVE") == b"+OK"

    def _command(self, name):
        with socket.create_connection(("127.0.0.1", self.port), timeout=30) as connection:
            connection.sendall(f"{name}\r\n".encode())
            return connection.recv(1000).strip()

    def close(self):
        self.process.kill()
        self.process.wait()


class StaticHost:
    """A host that knows nothing of Quoth."""

    def __init__(self, folder, headers=None):
        class Handler(SimpleHTTPRequestHandler):
            def log_message(self, *arguments):
                pass

            def end_headers(self):
                for name, value in (headers or {}).items():
                    self.send_header(name, value)
                super().end_headers()

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder))
        self.url = f"http://localhost:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()
