import json
import re
import signal
import subprocess
import threading

import pytest

from tests.support.fake_claude import Text, says
from tests.support.servers import (
    Client,
    ProcessServer,
    free_port,
    is_listening,
    program,
    read_until,
    until,
)
from tests.support.sites import ROOT, run, write


def test_the_log_names_the_setup_and_has_one_line_an_answer(prepare, keep):
    server = keep(ProcessServer(prepare()))
    server.ask("Which port does zebra use?")
    server.http.get("/ask/?q=zebra")
    until(lambda: "{" in server.log)
    start, line = server.log.splitlines()
    assert re.search(r"mode claude, model claude-haiku-5-5, .*\$2.00 and 2,000 .*release \d", start)
    assert json.loads(line).items() >= {"outcome": "grounded", "mode": "claude"}.items()
    assert "zebra" not in server.log


@pytest.mark.parametrize("workers", [1, 2])
def test_sigterm_lets_an_answer_finish(prepare, claude, keep, workers):
    server, gate = keep(ProcessServer(prepare(), "--workers", workers)), threading.Event()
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


def nginx(folder, port, upstream):
    site = (ROOT / "deploy/nginx.conf").read_text().replace("127.0.0.1:8000", upstream)
    site = re.sub(r"listen .*443.*;", "", site).replace(
        "server_name", f"listen 127.0.0.1:{port}; #"
    )
    site = re.sub(r"ssl_.*;", "", site)
    temporary = "".join(
        f"{kind}_temp_path {folder};"
        for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    # Compression and buffering are on, as distributions have them.
    main = f"pid pid; events {{}} http {{ access_log off; gzip on; {temporary} {site} }}"
    write(folder, {"nginx.conf": f"daemon off; master_process off; {main}"})
    return [program("nginx"), "-p", folder, "-e", "stderr", "-c", "nginx.conf"]


def caddy(folder, port, upstream):
    site = (ROOT / "deploy/Caddyfile").read_text().replace("127.0.0.1:8000", upstream)
    site = site.replace("example.org", f"http://127.0.0.1:{port}")
    options = f"admin off\ndefault_bind 127.0.0.1\nstorage file_system {folder}"
    write(folder, {"Caddyfile": f"{{\n{options}\n}}\n{site}"})
    return ["env", f"XDG_CONFIG_HOME={folder}", program("caddy"), "run", "--config", "Caddyfile"]


@pytest.mark.parametrize("proxy", [nginx, caddy])
def test_answers_stream_through_the_example_proxies(serve, claude, keep, tmp_path, proxy):
    server, port = serve(visitor_burst=2), free_port()
    command = proxy(tmp_path, port, f"127.0.0.1:{server.port}")
    with subprocess.Popen(command, cwd=tmp_path) as process:
        try:
            until(lambda: is_listening(port))
            client = Client(f"http://127.0.0.1:{port}")
            keep(client.http).headers["Origin"] = client.url
            question = {"question": "port"}
            for route, body in (("stream", {"json": question}), ("", {"data": question})):
                gate = threading.Event()
                claude.will(says(Text(["Early words", gate, " and late ones."])))
                with client.http.stream("POST", f"/ask/{route}", **body) as response:
                    chunks = response.iter_text()
                    assert "late ones" not in read_until(chunks, "Early words")
                    gate.set()
                    read_until(chunks, "late ones")
            assert client.post(headers={"X-Forwarded-For": "192.0.2.7"}).status_code == 429
        finally:
            process.kill()
