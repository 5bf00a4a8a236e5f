"""The files in deploy/ that the manual's recipes use."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from tests.support.fake_claude import KEY
from tests.support.hosting import Host
from tests.support.image import Image
from tests.support.servers import Client, program, until
from tests.support.sites import ROOT, TEAPOT, page, run, write


@pytest.fixture
def image():
    # Other users cannot enter pytest's own folders.
    with tempfile.TemporaryDirectory() as root:
        yield Image(Path(root))


class Container(Client):
    def __init__(self, image, env, log):
        *shell, script = image.command
        assert script.endswith("--host 0.0.0.0")
        # Tests stay on loopback, and take a free port. The later option wins.
        command = [*shell, f"{script} --host 127.0.0.1 --port 0"]
        with log.open("w") as file:
            self.process = image.start(command, env, stdout=file, stderr=file)
        pattern = r"serving (http://[\d.:]+)(\S*): "
        until(lambda: re.search(pattern, log.read_text()) or self.process.poll() is not None, 120)
        started = re.search(pattern, log.read_text())
        assert started, log.read_text()
        super().__init__(started[1], f"{started[2]}ask")

    def close(self):
        self.http.close()
        self.process.terminate()
        self.process.wait(60)


def test_the_image_follows_a_hosted_site_or_serves_a_mounted_release(tmp_path, image, keep, claude):
    host = keep(Host({"/docs/": page("Ports", "<p>The default port is 5280.</p>")}))
    env = {"QUOTH_SITE_URL": f"{host.url}/docs/", "QUOTH_API_URL": "https://ask.example"}
    env["QUOTH_SEMANTIC"] = "false"
    key = {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": claude.url}
    hosted = keep(Container(image, env | key, tmp_path / "hosted.log"))
    assert hosted.ask().sources[0].startswith(f"{host.url}/docs/") and claude.requests
    server = psutil.Process(hosted.process.pid)
    assert server.uids().effective != 0 and str(image.root / "venv/bin/quoth") in server.cmdline()
    assert (image.root / "state/ledger.sqlite").exists() and not any(image.workdir.iterdir())
    with image.start(["quoth", "button"], env, stdout=subprocess.PIPE, text=True) as button:
        assert 'href="https://ask.example/docs/ask/"' in button.stdout.read()
    hosted.close()
    assert hosted.process.returncode == 0

    write(tmp_path / "site", TEAPOT)
    run(tmp_path, "publish", "--from", "site", "--to", str(image.workdir))
    host.requests.clear()
    released = keep(Container(image, env, tmp_path / "released.log"))
    assert "4180" in released.ask().text and host.requests == []


def test_systemd_accepts_the_unit(tmp_path):
    unit = (ROOT / "deploy/quoth.service").read_text()
    # It checks that the program exists.
    write(tmp_path, {"quoth.service": unit.replace("/opt/quoth", sys.prefix)})
    command = [program("systemd-analyze"), "verify", tmp_path / "quoth.service"]
    result = subprocess.run(command, capture_output=True, text=True)
    # A misspelt key is only a warning.
    assert result.returncode == 0 and "quoth.service" not in result.stderr, result.stderr


def test_actionlint_accepts_the_workflow():
    command = [program("actionlint"), ROOT / "deploy/github-pages.yml"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
