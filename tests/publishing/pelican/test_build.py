"""Real Pelican builds, through `quoth build` and through the plugin alone."""

import os
import re
import signal
from contextlib import suppress
from urllib.parse import urljoin
from xml.etree import ElementTree

import psutil
import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.support.servers import ProcessServer, ThreadServer, until
from tests.support.sites import (
    PELICANCONF,
    TEAPOT,
    index_site,
    indexed_text,
    open_index,
    post,
    run,
    snapshot,
    write,
)

CONTENT = {
    "content/brewing.md": post(
        "Brewing", "Steep for KEPT1 minutes.\n\n<!-- LEAK1 -->\n\n## Water\n\nHot.", tags="tea"
    ),
    "content/brewing-fr.md": post("Infusion", "Laissez KEPT2 minutes.", slug="brewing", lang="fr"),
    "content/cups.rst": "Cups\n####\n\n:date: 2026-01-03\n\n.. LEAK2\n\nWarm KEPT3 cups.\n",
    "content/windows.md": "\ufeff" + post("Notepad", "Saved KEPT4.").replace("\n", "\r\n"),
    "content/moved.md": post("Moved", "A KEPT5 page.", save_as="tag/tea.html", url="tag/tea.html"),
    "content/pages/about.md": "Title: About\nQuoth_starters: Who? | Why?\n\nWe KEPT6 tea.",
    "content/draft.md": post("Draft", "LEAK3", status="Draft"),
    "content/hidden.md": post("Hidden", "LEAK4", status="hidden"),
    "content/pages/private.md": "Title: Private\nQuoth: No\n\nLEAK5",
    "content/pages/yaml.md": "---\ntitle: Y\ntags:\n  - a\nquoth: false\n---\nLEAK7",
    "content/film.md": post("Film", "<video></video>"),
    "content/deleted.md": post("Deleted", "LEAK6"),
}
CONFIGS = {
    "our theme": "",
    "notmyidea, a sub-path": 'THEME = "notmyidea"\nSITEURL = "https://example.org/blog"',
    "simple, relative, clean URLs": """THEME = "simple"
SITEURL = "https://example.org/blog"
RELATIVE_URLS = True
ARTICLE_URL = "posts/{slug}"
ARTICLE_SAVE_AS = "posts/{slug}.html"
""",
    "the cache": 'CACHE_CONTENT = LOAD_CONTENT_CACHE = True\nCONTENT_CACHING_LAYER = "generator"',
}


def site(folder, config="", content=CONTENT):
    return write(folder, content | {"pelicanconf.py": PELICANCONF + config})


def build(folder, tool="quoth", **options):
    return run(folder, "build" if tool == "quoth" else "content", module=tool, **options)


@pytest.mark.parametrize("tool", ["quoth", "pelican"])
@pytest.mark.parametrize("config", CONFIGS)
def test_published_content_is_indexed_once_and_each_page_has_one_button(
    tmp_path, keep, config, tool
):
    build(site(tmp_path, CONFIGS[config]), tool)
    (tmp_path / "content/deleted.md").unlink()
    build(tmp_path, tool)

    index = open_index(tmp_path)
    text = indexed_text(index)
    assert sorted(re.findall(r"KEPT\d|LEAK\d", text)) == [f"KEPT{n}" for n in range(1, 7)]
    assert not re.search("Pelican|Published|2026", text)
    assert "LEAK" not in (tmp_path / "site/llms-full.txt").read_text()
    assert index.page_at("pages/about.html").starters == ["Who?", "Why?"]

    server = keep(ThreadServer(tmp_path))
    for path in (tmp_path / "site").rglob("*.html"):
        address = index.site.base_path + path.relative_to(tmp_path / "site").as_posix()
        if not address.endswith("ask/index.html"):
            (button,) = LexborHTMLParser(path.read_text()).css("a[data-quoth]")
            assert urljoin(address, button.attrs["data-quoth"]) == f"{server.ask_root}/chat.js"
            assert ("data-css" in button.attrs) == ("THEME" in CONFIGS[config])
    cited = server.ask("How long do I steep?").citations[0]["url"]
    assert "KEPT1" in server.http.get(cited).text


def test_pages_that_pelican_withholds_stay_out_when_its_output_is_indexed(tmp_path):
    build(site(tmp_path))
    run(tmp_path, "index", "site")
    assert re.findall(r"LEAK\d", indexed_text(open_index(tmp_path))) == ["LEAK6"]


def test_a_site_built_into_its_own_folder_serves_no_sources(tmp_path, keep):
    build(site(tmp_path, 'OUTPUT_PATH = "."'))
    run(tmp_path, "publish")
    server = keep(ThreadServer(tmp_path))
    assert server.http.get("/brewing.html").is_success
    for path in ("content/draft.md", "pelicanconf.py", "deployed/current/index/site.sqlite"):
        assert server.http.get(f"/{path}").status_code == 404


def test_a_sub_sites_pages_are_cited_in_its_folder(tmp_path):
    plugin = """from pelican import Pelican, signals
def translate(generator, writer):
    settings = generator.settings
    if settings["DEFAULT_LANG"] == "en":
        output = settings["OUTPUT_PATH"] + "/fr"
        Pelican(settings | {"DEFAULT_LANG": "fr", "OUTPUT_PATH": output}).run()
def register():
    signals.article_writer_finalized.connect(translate)
"""
    posts = {
        "content/a.md": post("A", "Tea.", slug="a", lang="en"),
        "content/a-fr.md": post("A", "Du thé.", slug="a", lang="fr"),
        "content/b.md": post("B", "Du café.", slug="b", lang="fr"),
        "plugins/sub.py": plugin,
    }
    config = 'PLUGIN_PATHS = ["plugins"]\nPLUGINS = ["sub"]\nARTICLE_LANG_SAVE_AS = ""'
    build(site(tmp_path, config, posts))
    assert {page.url for page in open_index(tmp_path).pages} == {"a.html", "fr/a.html", "fr/b.html"}


def test_a_template_page_is_indexed_on_request(tmp_path):
    files = {"content/cv.jinja": "<p>Taster of KEPT9.</p>", "quoth.toml": 'include = ["cv.html"]'}
    build(site(tmp_path, 'TEMPLATE_PAGES = {"cv.jinja": "cv.html"}', CONTENT | files))
    assert "KEPT9" in indexed_text(open_index(tmp_path))


def test_editors_files_and_linked_folders_stop_nothing(tmp_path):
    litter = {"content/._brewing.md": b"\0\5\x16\xff", "content/~$brewing.md": b"\xff"}
    (write(site(tmp_path), litter) / "content/.#brewing.md").symlink_to("owner@host.1")
    build(tmp_path)
    (tmp_path / "site/pages").rename(tmp_path / "elsewhere")
    (tmp_path / "site/pages").symlink_to(tmp_path / "elsewhere")
    assert "Quoth: indexed" in build(tmp_path, "pelican").stdout
    write(tmp_path, {"quoth.toml": "modle = 1"})
    assert "Did you mean model" in build(tmp_path, "pelican", ok=False).stderr


def test_a_plugins_list_and_markdown_settings_are_left_alone(tmp_path):
    plugin = """from pelican import signals
def shout(content):
    content._content = content._content and content._content.replace("Steep", "STEEP")
def register():
    signals.content_object_init.connect(shout)
"""
    config = """THEME = "simple"
PLUGIN_PATHS = ["plugins"]
PLUGINS = ["shout"]
MARKDOWN = {"extension_configs": {"markdown.extensions.toc": {"slugify": lambda *_: "own"}}}
"""
    build(site(tmp_path, config, CONTENT | {"plugins/shout.py": plugin}))
    html = (tmp_path / "site/brewing.html").read_text()
    assert '<h2 id="own">Water</h2>' in html and "data-quoth" in html
    assert "STEEP" in indexed_text(open_index(tmp_path))


def test_bad_posts_fail_by_name_and_leave_the_last_good_site(tmp_path):
    build(site(tmp_path, "DELETE_OUTPUT_DIRECTORY = True"))
    before, index = snapshot(tmp_path / "site"), open_index(tmp_path).folder
    bad = {
        "untitled.md": ("Just text.", "title"),
        "date.md": (post("D", "x", date="2020-13-45"), "2020-13-45"),
        "blank.md": ("\n" + post("B", "x"), "blank line"),
        "latin.md": (post("Café", "x").encode("latin-1"), "not UTF-8"),
        "bom.rst": ("\ufeffT\n#\n\n:date: 2026-01-01\n\nx", "byte order mark"),
        "empty.md": ("", "empty"),
        "status.md": (post("S", "x", status="private"), "private"),
        "upper.MD": (post("U", "x"), "lower-case"),
        "slug.md": (post("???", "x"), "Slug:"),
        "quiet.md": (post("Q", "Status: hidden\n\nx"), "hidden"),
        "skip.md": (post("K", "Status: skip\n\nx"), "draft"),
        "hugo.md": (post("H", "x", draft="true"), "draft"),
        "jekyll.md": (post("J", "x", published="false"), "draft"),
        "yaml.md": (
            "---\ntitle: Y\ndate: 2026-01-01\ntags:\n  - a\nstatus: draft\n---\nx",
            "draft",
        ),
    }
    write(tmp_path / "content", {name: source for name, (source, _) in bad.items()})
    for command in ("build", "publish"):
        errors = run(tmp_path, command, ok=False).stderr
        for name, (_, cause) in bad.items():
            assert re.search(f"content/{name} .*{cause}", errors), errors
    assert (snapshot(tmp_path / "site"), open_index(tmp_path).folder) == (before, index)
    assert not (tmp_path / "deployed/current").exists()


@pytest.mark.parametrize("mark", [{"draft": "true"}, {"published": "false"}])
def test_plain_pelican_never_indexes_an_unheard_draft(tmp_path, mark):
    content = CONTENT | {"content/hugo.md": post("Hugo", "UNHEARD", **mark)}
    assert "hugo.md" in build(site(tmp_path, "", content), "pelican").stdout.replace("\n", "")
    assert "UNHEARD" not in indexed_text(open_index(tmp_path))


def test_only_what_a_build_wrote_is_ever_deleted(tmp_path):
    own = {"CNAME": b"example.org", ".git/HEAD": b"main", "llms.txt": b"Mine", "tag/mine.txt": b"x"}
    write(site(tmp_path, "DELETE_OUTPUT_DIRECTORY = True") / "site", own)
    build(tmp_path)
    (tmp_path / "content/deleted.md").unlink()
    build(tmp_path)
    files = snapshot(tmp_path / "site")
    assert own.items() <= files.items() and "deleted.html" not in files


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"pelicanconf.py": "SITENAME = ("}, "pelicanconf.py cannot be used: SyntaxError"),
        ({"content/twin.md": post("Brewing", "x", slug="cups")}, "cups.html"),
        ({"content/pages/ask.md": "Title: Ask\nSave_as: ask/index.html\n\nx"}, "ask_path"),
        ({"quoth.toml": 'exclude = ["*"]'}, "nothing to index"),
    ],
)
def test_other_failures_are_explained(tmp_path, files, message):
    assert message in build(write(site(tmp_path), files), ok=False).stderr
    assert not (tmp_path / "site").exists()


def test_a_damaged_record_of_written_files_is_named_with_the_remedy(tmp_path):
    build(site(tmp_path))
    record = tmp_path / ".quoth/written.json"
    for damage in (b"", b"[]", b"\xff\0{", b'{"outputs": {"../site": 3}}'):
        record.write_bytes(damage)
        assert re.search(r"(?s)written\.json is empty.*Delete it", build(tmp_path, ok=False).stderr)
    record.unlink()
    build(tmp_path)


def test_the_theme_has_what_a_site_needs_and_no_script_but_the_loader(tmp_path):
    config = """SITEURL = "https://example.org"
FEED_ALL_ATOM = "feed.xml"
DEFAULT_PAGINATION = 2
YEAR_ARCHIVE_SAVE_AS = "{date:%Y}.html"
DIRECT_TEMPLATES = ["index", "tags", "categories", "authors", "archives", "404", "sitemap"]
TEMPLATE_EXTENSIONS = [".html", ".xml"]
SITEMAP_SAVE_AS = "sitemap.xml"
"""
    title = '"><script>alert(1)</script> & <img src=x>'
    build(site(tmp_path, config, CONTENT | {"content/x.md": post(title, "Odd.", slug="x")}))
    files = snapshot(tmp_path / "site")
    assert {"index2.html", "2026.html", "404.html", "tags.html", "feed.xml"} <= files.keys()
    assert not any(name.endswith((".js", ".woff2")) for name in files)
    listed = {node.text for node in ElementTree.fromstring(files["sitemap.xml"]).iter()}
    assert "https://example.org/brewing-fr.html" in listed
    assert "https://example.org/hidden.html" not in listed
    for name in (name for name in files if name.endswith(".html")):
        page = LexborHTMLParser(files[name])
        assert len(page.css("script")) == (name != "ask/index.html") and not page.css("[src]")
        for link in page.css('a[href^="/"], link[rel=stylesheet][href^="/"]'):
            target = link.attrs["href"].partition("?")[0][1:]
            assert target in files or f"{target}index.html" in files, (name, target)
    article = LexborHTMLParser(files["brewing.html"])
    assert article.css_first("h2").id == "water"
    assert article.css_first('[property="og:url"]').attrs["content"].endswith("org/brewing.html")


def test_the_devserver_rebuilds_on_save_and_survives_a_bad_one(tmp_path, keep):
    server = keep(ProcessServer(site(tmp_path), "--watch", env={"QUOTH_VISITOR_BURST": "99999"}))
    write(tmp_path, {"content/brewing.md": "No metadata."})
    until(lambda: "brewing.md would be dropped" in server.log, 60)
    assert "KEPT1" in server.http.get("/brewing.html").text
    write(tmp_path, {"content/brewing.md": post("Brewing", "Add a zebra.")})
    until(lambda: server.ask("zebra").sources == ["/brewing.html"], 60)
    assert "zebra" in server.http.get("/brewing.html").text


@pytest.mark.parametrize("how", ["Ctrl-C", "kill -9"])
def test_no_process_outlasts_the_devserver(tmp_path, keep, how):
    server = keep(ProcessServer(site(tmp_path), "--watch"))
    waiting = psutil.Process(server.process.pid).children()
    assert waiting
    if how == "Ctrl-C":
        os.killpg(server.process.pid, signal.SIGINT)
    else:
        server.process.kill()
    server.process.wait(30)
    for process in waiting:
        with suppress(psutil.NoSuchProcess):
            until(lambda process=process: process.status() == psutil.STATUS_ZOMBIE)
    assert server.log.count("Built ") == 1 and "Traceback" not in server.log


def test_the_menu_names_each_page_as_text_and_marks_the_open_one(tmp_path):
    pages = {
        "content/pages/a.md": post("Tea & <b>cake</b>", "Both.", slug="a", section="Food"),
        "content/pages/b.md": post("Opening hours", "Nine.", slug="b", menu="1 < 2"),
    }
    build(site(tmp_path, "", pages))
    for name, title in (("a", "Tea & cake"), ("b", "1 < 2")):
        menu = LexborHTMLParser((tmp_path / f"site/pages/{name}.html").read_text()).css_first("nav")
        (current,) = menu.css('[aria-current="page"]')
        assert (current.text(), current.attrs["href"]) == (title, f"/pages/{name}.html")
        assert [each.text() for each in menu.css("p")] == ["Food"]


def test_the_devserver_puts_back_the_buttons_that_another_generator_took(tmp_path, keep):
    index_site(tmp_path, add_button=True)
    server = keep(ProcessServer(tmp_path, "--watch"))
    write(tmp_path / "site", TEAPOT)
    until(lambda: "data-quoth" in server.http.get("/install.html").text, 60)
