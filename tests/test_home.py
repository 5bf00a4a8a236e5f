import subprocess

import pytest

from quoth.home import Home
from tests.support.servers import ThreadServer, program
from tests.support.sites import TEAPOT, configure, run, write


@pytest.mark.parametrize(
    ("path", "public"),
    [
        (".well-known", True),
        (".well-known/security.txt", True),
        (".well-known/acme-challenge/token", True),
        (".well-known/.env", False),
        (".well-known/.git/config", False),
        (".well-known/quoth.toml", False),
        (".well-known.bak/a", False),
        ("guide/.well-known/a", False),
        (".htaccess", False),
    ],
)
def test_the_only_public_dotted_name_is_the_sites_well_known(tmp_path, path, public):
    assert Home.open(tmp_path).is_public(tmp_path / "site", tmp_path / "site" / path) is public


def git(folder, *arguments):
    command = [program("git"), "-c", "core.excludesFile=", *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def taken_by_git(folder):
    git(folder, "init")
    return set(git(folder, "ls-files", "--others", "--exclude-standard").split())


@pytest.mark.parametrize("state_dir", [".quoth", "var/state", ".", "notes"])
def test_git_takes_the_site_and_none_of_the_state(prepare, tmp_path, keep, clock, state_dir):
    write(tmp_path, {"notes/plan.txt": "", ".gitignore": ".env"})
    server = keep(ThreadServer(prepare(state_dir=state_dir), clock))
    server.ask()
    assert (tmp_path / state_dir / "secret").exists()
    taken = taken_by_git(tmp_path)
    assert {f"site/{path}" for path in TEAPOT} <= taken
    rest = {path for path in taken if not path.startswith("site/")} - {"notes/.gitignore"}
    assert rest == {"quoth.toml", "notes/plan.txt", ".gitignore"}


def test_state_kept_in_the_built_site_is_not_public(tmp_path):
    configure(tmp_path, state_dir=".")
    home = Home.open(tmp_path)
    assert home.is_public(tmp_path, tmp_path / "index.html")
    assert not any(home.is_public(tmp_path, tmp_path / n) for n in ("secret", "questions.sqlite"))


def test_a_state_folder_that_exists_already_is_ignored_too(tmp_path):
    write(tmp_path, {".quoth/secret": "", ".quoth/old.csv": "", ".quoth/.gitignore": "a"})
    Home.open(tmp_path)
    assert taken_by_git(tmp_path) == set()


def test_a_destinations_state_is_ignored(tmp_path):
    run(write(tmp_path / "site", TEAPOT).parent, "publish", "--from", "site")
    run(tmp_path, "report", "deployed")
    assert (tmp_path / "deployed/.quoth/ledger.sqlite").exists()
    assert not any(".quoth/" in path for path in taken_by_git(tmp_path))
