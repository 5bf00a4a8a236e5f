import subprocess

import pytest

from quoth.publishing.repository import warn_of_unignored_keys
from tests.support.servers import program
from tests.support.sites import run, write

KEY = "\ufeffexport ANTHROPIC_API_KEY=HUSH\r\n"


@pytest.mark.parametrize(
    ("env", "ignored", "commands", "warns"),
    [
        (KEY, "", ["init"], True),
        ("quoth_secret=HUSH", "", ["init"], True),
        ("QUOTH_DESK_PASSWORD='HUSH of sixteen letters'", "", ["init"], True),
        (KEY, ".env", ["init", "add --force .env"], True),
        (KEY, ".env", ["init"], False),
        (KEY, "", [], False),
        ("ANTHROPIC_API_KEY=\nQUOTH_LOG_DAYS=3", "", ["init"], False),
    ],
)
def test_a_key_that_git_would_take_is_reported(tmp_path, caplog, env, ignored, commands, warns):
    write(tmp_path, {".env": env, ".gitignore": ignored})
    for command in commands:
        subprocess.run([program("git"), *command.split()], cwd=tmp_path, check=True)
    warn_of_unignored_keys(tmp_path)
    assert ("git does not ignore it" in caplog.text) is warns and "HUSH" not in caplog.text


def test_commands_give_the_warning(prepare):
    folder = prepare()
    subprocess.run([program("git"), "init"], cwd=folder, check=True)
    assert "Add .env to .gitignore" in run(folder, "index", "site").stderr
