from quoth.home import WATCHING_VARIABLE
from quoth.publishing.pelican.converted import CONVERTED
from tests.support.sites import post, run, snapshot, write

KEPT = f".quoth/{CONVERTED}"
CONFIG = 'SITENAME = "Tea"\nPATH = "content"\nTIMEZONE = "UTC"\nFEED_ALL_ATOM = None\n'
INCLUDER = """\
from pathlib import Path
from markdown import Extension
from markdown.postprocessors import Postprocessor

class Include(Postprocessor):
    def run(self, text):
        return text + Path("note.txt").read_text()

class Includer(Extension):
    def extendMarkdown(self, md):
        md.postprocessors.register(Include(), "include", 0)

def makeExtension():
    return Includer()
"""


def build(folder, files):
    write(folder, files)
    run(folder, "build", env={WATCHING_VARIABLE: "1"})
    return snapshot(folder / "output")


def test_reused_markdown_gives_the_site_that_a_clean_build_would(tmp_path):
    rich = post("Brewing", '## Water\n\n"Boil" it.[^1]\n\n[^1]: Once.', tags="a, b", summary="*Hi*")
    posts = {"content/brewing.md": rich, "content/cups.md": post("Cups", "Warm them.")}
    build(tmp_path, {"pelicanconf.py": CONFIG} | posts)
    first = {file: file.stat().st_mtime_ns for file in (tmp_path / KEPT).iterdir()}
    reused = build(tmp_path, {"content/cups.md": post("Cups", "Cool them.")})
    second = {file: file.stat().st_mtime_ns for file in (tmp_path / KEPT).iterdir()}
    assert (len(second), len(first.items() & second.items())) == (2, 1)
    assert not any(b"Warm" in file.read_bytes() for file in second)
    run(tmp_path, "build", fresh=True)
    assert reused == snapshot(tmp_path / "output")
    assert not (tmp_path / KEPT).exists()

    curly = build(tmp_path, {"pelicanconf.py": CONFIG + 'MARKDOWN = {"extensions": ["smarty"]}'})
    assert b"&ldquo;Boil" in curly["brewing.html"]


def test_nothing_is_reused_where_an_extension_may_read_other_files(tmp_path):
    config = CONFIG + 'MARKDOWN = {"extensions": ["includer"]}'
    site = {"pelicanconf.py": config, "includer.py": INCLUDER, "note.txt": "Old note."}
    build(tmp_path, site | {"content/cups.md": post("Cups", "Warm them.")})
    assert b"New note." in build(tmp_path, {"note.txt": "New note."})["cups.html"]
