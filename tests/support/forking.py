"""Commands in processes of their own, forked from one that has already done the imports.

Importing takes longer than most commands do on a small site. They cannot run inside pytest, since
Pelican, its plugins and logging keep state, and a command sets signal handlers and exits.
"""

import atexit
import gc
import importlib
import json
import os
import runpy
import signal
import socket
import struct
import subprocess
import sys
from contextlib import contextmanager, suppress
from multiprocessing.connection import wait
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

# None of these starts a thread, or imports the model's libraries, which read the environment.
_PRELOADED = (
    "genai_prices",
    "quoth.answering.claude.client",
    "quoth.cli",
    "quoth.checking.folder",
    "quoth.hosted.refresh",
    "quoth.insights.command",
    "quoth.insights.evaluation",
    "quoth.publishing.pelican.build",
    "quoth.publishing.releases",
    "quoth.rendering.console",
    "quoth.web.mcp",
    "quoth.web.server",
)
_NUMBER = struct.Struct("i")  # A command reports its pid, and later its exit status.
_ADDRESS = "TESTS_FORK_SERVER"
_status = []


class Forked:
    """Like a Popen of `python -m module` in a session of its own."""

    def __init__(self, module, arguments, folder, env, stdout, stderr):
        self.args = [module, *arguments]
        self.returncode = None
        self._connection = socket.socket(socket.AF_UNIX)
        self._connection.connect(os.environ[_ADDRESS])
        socket.send_fds(self._connection, [b"?"], [stdout.fileno(), stderr.fileno()])
        request = {"argv": self.args, "folder": str(folder), "env": env}
        self._connection.sendall(json.dumps(request).encode() + b"\n")
        self.pid = self._receive()

    def poll(self):
        with suppress(subprocess.TimeoutExpired):
            self.wait(0)
        return self.returncode

    def wait(self, timeout=None):
        if self.returncode is None:
            if not wait([self._connection], timeout):
                raise subprocess.TimeoutExpired(self.args, timeout)
            with self._connection:
                self.returncode = self._receive()
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def _receive(self):
        return _NUMBER.unpack(self._connection.recv(_NUMBER.size, socket.MSG_WAITALL))[0]


def can_fork():
    """Not in a benchmark, whose processes must be as an owner's are."""
    return _ADDRESS in os.environ


def run_forked(module, arguments, folder, env, timeout_s):
    """Like `python -m module`, run to its end with its output captured as text."""
    with TemporaryFile("w+") as stdout, TemporaryFile("w+") as stderr:
        process = Forked(module, arguments, folder, env, stdout, stderr)
        try:
            process.wait(timeout_s)
        finally:
            process.kill()
        stdout.seek(0)
        stderr.seek(0)
        return subprocess.CompletedProcess(
            process.args, process.wait(), stdout.read(), stderr.read()
        )


@contextmanager
def fork_server():
    """One for this process, and for all that it starts."""
    with TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as requests:
        os.environ[_ADDRESS] = f"{folder}/s"
        requests.bind(os.environ[_ADDRESS])
        requests.listen()
        # -P keeps this folder's modules from hiding others of the same name.
        command = [sys.executable, "-P", __file__, str(requests.fileno())]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
        with subprocess.Popen(command, pass_fds=[requests.fileno()], **pipes):
            requests.close()
            yield


def _serve(requests):
    """Returns only in a command's process, with what it is to run."""
    for name in _PRELOADED:
        importlib.import_module(name)
    gc.freeze()
    callers = {}

    def report(*_):
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                with callers.pop(ended[0]) as caller, suppress(OSError):
                    caller.sendall(_NUMBER.pack(os.waitstatus_to_exitcode(ended[1])))

    signal.signal(signal.SIGCHLD, report)
    # Its input ends when the tests do, however they end.
    while sys.stdin not in wait([sys.stdin, requests]):
        caller = requests.accept()[0]
        outputs = socket.recv_fds(caller, 1, 2)[1]
        with caller.makefile() as lines:
            request = json.loads(lines.readline())
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
        if pid := os.fork():
            callers[pid] = caller
        else:
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            os.setsid()
            caller.sendall(_NUMBER.pack(os.getpid()))
            for each in (requests, caller, *callers.values()):
                each.close()
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            os.dup2(outputs[0], 1)
            os.dup2(outputs[1], 2)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
        for descriptor in outputs:
            os.close(descriptor)
        if not pid:
            return request
    sys.exit()


def _become(argv, folder, env):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    sys.path.insert(0, str(Path.cwd()))
    sys.argv[:] = argv
    try:
        runpy.run_module(argv[0], run_name="__main__", alter_sys=True)
    except SystemExit as leaving:
        _status.append(1 if isinstance(leaving.code, str) else leaving.code or 0)
        raise
    _status.append(0)


def _leave():
    """The last of the exit handlers. Taking the modules apart would copy all of their memory."""
    if _status:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(_status[0])


if __name__ == "__main__":
    atexit.register(_leave)
    runpy.run_path(str(Path(__file__).with_name("warm.py")))
    _become(**_serve(socket.socket(fileno=int(sys.argv[1]))))
