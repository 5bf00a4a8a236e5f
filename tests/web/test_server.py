import json
import re
import signal
import subprocess
import sys
import threading

import pytest

from tests.support.fake_claude import Text, says
from tests.support.servers import ProcessServer, ThreadServer, read_until, until
from tests.support.sites import run

pytestmark = pytest.mark.usefixtures("words")


@pytest.mark.parametrize("workers", [1, 2])
def test_the_command_from_its_start_to_sigterm(prepare, claude, keep, workers):
    """One test, since each process takes seconds to start."""
    server, gate = keep(ProcessServer(prepare(), "--workers", workers)), threading.Event()
    token = server.ask("What is the default port, zebra?").end["history"]
    server.http.get("/ask/?q=zebra")
    until(lambda: "{" in server.log)
    start, line = server.log.splitlines()
    assert re.search(r"mode claude, model claude-haiku-5-5, .*\$2.00 and 2,000 .*release \d", start)
    assert json.loads(line).items() >= {"outcome": "grounded", "mode": "claude"}.items()
    assert "zebra" not in server.log

    # Its default address is guarded, and every worker has the generated secret.
    assert server.http.get("/", headers={"Host": "rebound.example:8000"}).status_code == 403
    assert {server.post("Hello", history=token).status_code for _ in range(20)} == {200}
    assert keep(ThreadServer(server.folder)).post(history=token).status_code == 200
    assert (server.folder / ".quoth/secret").stat().st_mode & 0o077 == 0

    claude.will(says(Text(["Half", gate, " and the rest."])))
    with server.stream() as response:
        chunks = response.iter_text()
        read_until(chunks, "Half")
        server.process.send_signal(signal.SIGTERM)
        with pytest.raises(subprocess.TimeoutExpired):
            server.process.wait(1.5)
        gate.set()
        assert "and the rest." in read_until(chunks, "event: done")
    server.process.wait(30)
    assert "Traceback" not in server.log


def test_failing_to_start_gives_the_cause_and_the_remedy(serve, tmp_path_factory):
    assert "quoth build" in run(tmp_path_factory.mktemp("empty"), "serve", ok=False).stderr
    server = serve()
    assert "--port" in run(server.folder, "serve", "--port", server.port, ok=False).stderr


def imported(server):
    """The packages in the log of a server that was started with PYTHONVERBOSE."""
    return set(re.findall(r"(?m)^import '(\w+)", server.log))


def test_a_server_imports_only_what_its_release_uses(prepare, keep, meaning):
    folder = prepare(key=None, mcp=False)
    server = keep(ProcessServer(folder, env={"PYTHONVERBOSE": "1"}, python=sys.executable))
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    assert server.ask().citations
    assert server.http.get("/").status_code == 200
    assert server.http.post("/ask/mcp", json=ping).status_code == 404
    assert not imported(server) & {"anthropic", "mcp", "selectolax"}

    prepare(key=None, mcp=True)
    assert server.http.post("/ask/mcp", json=ping).json()["result"] == {}
    assert "mcp" in imported(server)
