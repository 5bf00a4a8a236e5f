"""Small sites, and Quoth's command line run on them."""

import json
import os
import subprocess
import sys
from pathlib import Path

from quoth.home import Home
from quoth.indexing.search import Index
from quoth.publishing.finish import finish_folder, go_live
from quoth.reading.survey import survey_folder
from tests.support.forking import can_fork, run_forked

ROOT = Path(__file__).parents[2]
_LONGEST_RUN_S = 120

PELICANCONF = f"""
import jinja2
JINJA_ENVIRONMENT = dict(
    trim_blocks=True, lstrip_blocks=True, bytecode_cache=jinja2.FileSystemBytecodeCache()
)
SITENAME = "Teapot"
PATH = "content"
OUTPUT_PATH = "site"
TIMEZONE = "UTC"
THEME = {str(ROOT / "theme")!r}
FEED_ALL_ATOM = CATEGORY_FEED_ATOM = TRANSLATION_FEED_ATOM = None
AUTHOR_FEED_ATOM = AUTHOR_FEED_RSS = None
"""


def html(body, title="Page", head="", lang="en"):
    return (
        f'<!DOCTYPE html><html lang="{lang}"><head><meta charset="utf-8"><title>{title}</title>'
        f'<meta name="viewport" content="width=device-width">{head}</head>'
        f"<body>{body}</body></html>"
    )


def page(title, body, **options):
    return html(f"<main><h1>{title}</h1>{body}</main>", title, **options)


TEAPOT = {
    "index.html": page("Teapot", "<p>Teapot is a small web server for static files.</p>"),
    "install.html": page(
        "Installing",
        """<p>Teapot runs on the three big desktop systems.</p>
        <h2 id="linux">On Linux</h2>
        <p>To install Teapot on Linux, use the package manager:</p>
        <pre>sudo apt install teapot\nteapot --version</pre>
        <h2 id="windows">On Windows</h2>
        <p>Download the installer and run it as an administrator. Restart afterwards.</p>""",
    ),
    "guide/ports.html": page(
        "Ports",
        """<p>Many things can be configured. This page is about the network.</p>
        <h2 id="default">Choosing a port</h2>
        <p>Any free one will do. The default port is 4180. Set <code>TEAPOT_PORT</code> to change
        it. Mirrors are listed at https://mirrors.example/teapot.</p>
        <table><tr><th>Protocol</th><th>Timeout</th></tr>
        <tr><td>HTTP</td><td>30 seconds</td></tr><tr><td>Gopher</td><td>5 seconds</td></tr></table>""",
    ),
    "guide/logs.html": page(
        "Logs",
        """<h2 id="rotation">Rotation</h2><p>Logs rotate every night at two.</p>
        <h2 id="windows">On Windows</h2><p>Logs go to the Event Viewer instead.</p>""",
    ),
    "licence.html": page("Licence", "<p>Teapot is free for personal and commercial use.</p>"),
}


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def configure(folder, **settings):
    lines = (f"{name} = {json.dumps(value)}\n" for name, value in settings.items())
    write(folder, {"quoth.toml": "".join(lines)})


def post(title, body, **metadata):
    fields = {"title": title, "date": "2026-01-02"} | metadata
    return "".join(f"{name}: {value}\n" for name, value in fields.items()) + f"\n{body}\n"


def index_site(folder, pages=TEAPOT, add_button=False):
    """Write the pages to folder/site and index them, in this process."""
    site, home = write(folder / "site", pages), Home.open(folder)
    go_live(home, finish_folder(home, site, survey_folder(site, home), add_button=add_button), site)
    return Index(home)


def open_index(folder):
    return Index(Home.open(folder))


def indexed_text(index):
    passages = index.passages(0, len(index.sizes))
    texts = [sentence.text for passage in passages for sentence in passage.sentences]
    return "\n".join([*(page.title for page in index.pages), *texts])


def run(folder, *arguments, module="quoth", ok=True, env=None, fresh=False):
    """`fresh` starts a new Python, with its own imports and its own seed for hashes."""
    arguments, env = list(map(str, arguments)), os.environ | (env or {})
    if fresh or module not in ("quoth", "pelican") or not can_fork():
        command = [sys.executable, "-m", module, *arguments]
        result = subprocess.run(
            command, cwd=folder, env=env, capture_output=True, text=True, timeout=_LONGEST_RUN_S
        )
    else:
        result = run_forked(module, arguments, folder, env, _LONGEST_RUN_S)
    assert (result.returncode == 0) == ok, result.stdout + result.stderr
    assert "Traceback" not in result.stderr, result.stderr
    return result


def snapshot(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
