"""Quoth installed outside the checkout."""

import shutil
import site
import subprocess
import sys
import venv

import pytest

from tests.support.fake_claude import KEY
from tests.support.servers import ProcessServer, program
from tests.support.sites import ROOT, TEAPOT, snapshot, write


def call(*command, cwd=None):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_installed_quoth_makes_and_serves_a_site(tmp_path, keep, way):
    """Its dependencies are borrowed, so no network is needed."""
    source, environment = tmp_path / "source", tmp_path / "venv"
    for name in ("api", "theme"):
        shutil.copytree(ROOT / name, source / name)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, source)
    if way == "wheel":
        call(sys.executable, "-m", "hatchling", "build", "-t", "wheel", cwd=source)
        (target,) = source.glob("dist/*.whl")
    else:
        git = (program("git"), "-c", "user.name=Test", "-c", "user.email=test@example.org")
        for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]):
            call(*git, *arguments, cwd=source)
        target = f"git+{source.as_uri()}"

    venv.create(environment, symlinks=True)
    python, quoth = environment / "bin/python", environment / "bin/quoth"
    (packages,) = environment.glob("lib/*/site-packages")
    write(packages, {"borrowed.pth": "\n".join(site.getsitepackages())})
    options = ("--no-deps", "--no-build-isolation", "--no-index", "--ignore-installed")
    options += ("--no-compile",)
    call(python, "-m", "pip", "install", *options, target)
    shutil.rmtree(source)
    assert str(packages) in call(python, "-c", "import quoth; print(quoth.__file__)", cwd=tmp_path)

    folder = write(tmp_path / "mysite", {"quoth.toml": "# Mine"})
    assert "kept 1" in call(quoth, "init", folder)
    assert (folder / "quoth.toml").read_text() == "# Mine"
    assert snapshot(folder / "theme") == snapshot(ROOT / "theme")
    assert ".env" in (folder / ".gitignore").read_text()
    assert "indexed 2 pages" in call(python, "-m", "pelican", "content", cwd=folder)
    for command in ("build", "publish"):
        assert "indexed 2 pages" in call(quoth, command, cwd=folder)

    server = keep(ProcessServer(folder, python=python))
    assert "content/pages/" in server.ask("How do I add a page?").citations[0]["quote"]
    for path in ("/", "/theme/style.css", "/ask/", "/ask/chat.js", "/ask/ask.css"):
        assert server.http.get(path).status_code == 200


@pytest.mark.unpinned
@pytest.mark.parametrize("resolution", ["highest", "lowest-direct"])
def test_the_wheel_works_with_no_constraints(tmp_path, keep, claude, monkeypatch, resolution):
    for name in ("QUOTH_SEMANTIC", "UV_CONSTRAINT", "PYTHONPATH"):
        monkeypatch.delenv(name, raising=False)
    call(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    venv.create(tmp_path / "venv", symlinks=True)
    python, quoth = tmp_path / "venv/bin/python", tmp_path / "venv/bin/quoth"
    # To uv, the dependencies are direct only when it is given the file that lists them.
    options = ("--python", python, "--resolution", resolution, "-r", ROOT / "pyproject.toml")
    call(sys.executable, "-m", "uv", "pip", "install", *options, wheel, cwd=tmp_path)

    folder = write(tmp_path / "teapot/site", TEAPOT).parent
    call(quoth, "index", "site", "--add-button", cwd=folder)
    # No word of this question is on the site.
    assert "free for personal" in call(quoth, "ask", "Does it cost money?", cwd=folder)
    env = {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": claude.url}
    answer = keep(ProcessServer(folder, python=python, env=env)).ask()
    assert answer.end["mode"] == "claude" and answer.citations

    call(quoth, "init", tmp_path / "blog")
    assert "indexed 2 pages" in call(quoth, "publish", cwd=tmp_path / "blog")
