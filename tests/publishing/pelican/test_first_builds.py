"""What an owner meets when Quoth first builds a Pelican site."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from selectolax.lexbor import LexborHTMLParser

from quoth.home import Home
from quoth.publishing.pelican.defaults import for_preview, for_production
from quoth.publishing.scaffold import init_site
from tests.support.servers import ProcessServer, ThreadServer, until
from tests.support.sites import (
    PELICANCONF,
    ROOT,
    configure,
    indexed_text,
    open_index,
    page,
    post,
    run,
    write,
)

POST = {"content/tea.md": post("Tea", "Steep it for three minutes.")}
NO_PATH = PELICANCONF.replace('PATH = "content"\n', "")


def test_a_new_site_is_published_under_the_sub_path_in_quoths_settings(tmp_path, keep):
    init_site(tmp_path)
    configure(tmp_path, site_url="https://example.org/docs")
    assert "home page" not in run(tmp_path, "publish").stderr
    server = keep(ThreadServer(tmp_path / "deployed"))
    cited = server.ask("How do I add a page?").citations[0]["url"]
    assert cited.startswith("/docs/")
    sheet = LexborHTMLParser(server.http.get(cited).text).css_first("[rel=stylesheet]")
    assert sheet.attrs["href"] == "/docs/theme/style.css"
    assert server.http.get(sheet.attrs["href"]).status_code == 200
    assert "https://example.org/docs/" in server.http.get("/docs/sitemap.xml").text
    assert for_preview({"SITEURL": ""}, Home.open(tmp_path))["SITEURL"] == "/docs"


def test_siteurl_wins_and_a_disagreement_is_named(tmp_path, caplog):
    stated = {"SITEURL": "https://example.org"}
    configure(tmp_path, site_url="https://example.org/docs")
    assert for_production(stated, Home.open(tmp_path)) == stated
    assert "example.org/docs" in caplog.text


def test_a_site_with_no_path_templates_static_pages_and_a_bare_draft_builds(tmp_path):
    config = (ROOT / "pelicanconf.py").read_text().replace('PATH = "content"\n', "")
    config += f"""THEME = {str(ROOT / "theme")!r}
TEMPLATE_PAGES = {{"cv.html": "cv/index.html"}}
STATIC_PATHS = ["extra"]
ARTICLE_EXCLUDES = ["extra"]
"""
    demo, proof = page("Demo", "<p>The demo pours oolong.</p>"), "site-verification: 1234"
    files = {
        "pelicanconf.py": config,
        "README.md": "Not a post.",
        "content/cv.html": '{% extends "base.html" %}{% block content %}Taster{% endblock %}',
        "content/extra/demo.html": demo,
        "content/extra/proof.html": proof,
        "content/soon.md": post("Soon", "Unfinished.", status="draft"),
    }
    configure(write(tmp_path, POST | files), include=["extra/demo.html"])
    (warning,) = run(tmp_path, "build").stderr.splitlines()
    assert "no home page" in warning
    site = tmp_path / "site"
    for path in ("cv/index.html", "extra/demo.html", "drafts/soon.html"):
        assert len(LexborHTMLParser((site / path).read_text()).css("a[data-quoth]")) == 1
    assert (site / "button.quoth.css").exists()
    assert (site / "extra/proof.html").read_text() == proof
    assert (tmp_path / "content/extra/demo.html").read_text() == demo
    assert "oolong" in indexed_text(open_index(tmp_path))
    assert "no home page" in run(tmp_path, "publish").stderr
    run(tmp_path, "content", "-o", "plain", module="pelican")
    assert "data-quoth" in (tmp_path / "plain/extra/demo.html").read_text()


FAILURES = {
    "a missing plugin": (
        {"pelicanconf.py": PELICANCONF + 'PLUGINS = ["dates"]', "content/a.md": "Title: A\n\nx"},
        r"because:\n  Cannot load plugin `dates`.*PLUGINS.\n  Without it.* 1 post, such as \S+$",
    ),
    "a broken plugin": (
        {"pelicanconf.py": PELICANCONF + 'PLUGINS = ["odd"]', "odd.py": "1 / 0"},
        r"plugins: ZeroDivisionError.*odd.py, line 1",
    ),
    "posts in no named folder": (
        {"pelicanconf.py": NO_PATH, "pages/a.md": "Title: A\n\nx", "README.md": "Hello."},
        r"README.md would be dropped.*\n.*PATH = ",
    ),
    "a static page taken for a post": (
        {
            "pelicanconf.py": PELICANCONF + 'STATIC_PATHS = ["extra"]',
            "content/extra/a.html": page("A", "x"),
        },
        r"content/extra/a.html would be dropped.*ARTICLE_EXCLUDES",
    ),
    "a page in a listing's place": (
        {
            "pelicanconf.py": PELICANCONF + 'INDEX_SAVE_AS = "pages/articles.html"',
            "content/pages/mine.md": "Title: Articles\n\nx",
        },
        r"content/pages/mine.md and .* the file pages/articles.html.*Slug:",
    ),
}


@pytest.mark.parametrize("failure", FAILURES)
def test_a_failure_names_its_cause(tmp_path, failure):
    files, message = FAILURES[failure]
    errors = run(write(tmp_path, POST | files), "build", ok=False).stderr
    assert re.search(message, errors), errors


def test_a_first_watch_outlasts_a_bad_post_and_serves_once_it_is_fixed(tmp_path, keep):
    write(tmp_path, {"pelicanconf.py": PELICANCONF, "content/tea.md": "No metadata."})
    with ThreadPoolExecutor() as threads:
        starting = threads.submit(lambda: keep(ProcessServer(tmp_path, "--watch")))
        until(lambda: any("Save again" in log.read_text() for log in tmp_path.glob(".*.log")), 60)
        write(tmp_path, POST)
        assert "three minutes" in starting.result().http.get("/tea.html").text
