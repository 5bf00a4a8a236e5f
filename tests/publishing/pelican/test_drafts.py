"""What drafts leave behind, in real Pelican builds."""

import pytest

from tests.support.sites import PELICANCONF, post, run, snapshot, write

DRAFT = """![a]({static}/images/static.png) ![b]({attach}attached.png) ![c](/blog/images/plain.png)
![d](../images/relative.png?v=2) ![e](https://example.org/blog/images/full.png)
![f]({static}/images/my%20photo.png) ![g](/images/a/twin.png) [h]({static}/loose)
<img srcset="/blog/images/1x.png 1x,/blog/images/2x.png 2x" style="background:url(/images/css.png)">
<img src="/images/caf%C3%A9 (1).png"> [demo](/blog/images/demo/) [rules](/blog/robots.txt)

![](/images/shared.png) ![]({static}/outside.png) ![](/images/theme.png) ![](/images/hidden.png)
![](/images/both-covers.png) ![](/images/styled.png) I might use images/unused.png too.
"""
HELD = [
    *(f"images/{name}.png" for name in ("static", "plain", "relative", "full", "my photo", "1x")),
    *(f"images/{name}.png" for name in ("2x", "css", "café (1)", "a/twin", "cover", "skipped")),
    *("images/rst.png", "images/demo/inner.png", "attached.png", "loose/notes.pdf"),
]
PUBLIC = [
    *(f"images/{name}.png" for name in ("shared", "theme", "hidden", "both-covers", "unused")),
    *("images/styled.png", "images/b/twin.png", "outside.png", "robots.txt"),
]
SECRET = "The merger with Kettle and Sons closes on the first Monday of March."


def test_a_release_lacks_the_files_that_only_drafts_use(tmp_path):
    config = """SITEURL = "https://example.org/blog"
STATIC_PATHS = ["images", "robots.txt"]
ARTICLE_EXCLUDES = ["images"]
THEME_TEMPLATES_OVERRIDES = ["templates"]
DIRECT_TEMPLATES = ["index", "banner"]
"""
    public = "![](images/shared.png) ![](outside.png) ![](images/b/twin.png) Some plain text."
    content = dict.fromkeys(HELD + PUBLIC, "x") | {
        "images/demo/index.html": '<img src="inner.png">',
        "images/own.css": "a { background: url('styled.png') }",
        "draft.md": post("Draft", DRAFT, status="draft", cover="cover.png", x="both-covers.png"),
        "skip.md": post("Skip", "![](/images/skipped.png)", status="skip"),
        "pages/plan.rst": "Plan\n####\n\n:status: draft\n\n.. image:: /images/rst.png\n",
        "hidden.md": post("Hidden", "![](images/hidden.png)", status="hidden"),
        "public.md": post("Public", public, cover="images/both-covers.png"),
    }
    write(tmp_path / "content", content)
    banner = '<img src="{{ SITEURL }}/images/theme.png">'
    write(tmp_path, {"pelicanconf.py": PELICANCONF + config, "templates/banner.html": banner})
    run(tmp_path, "publish")
    released = snapshot(tmp_path / "deployed/current/site").keys()
    assert not released & {*HELD, "images/demo/index.html"}
    assert not set(PUBLIC) - released
    run(tmp_path, "build")
    assert (tmp_path / "site/images/plain.png").exists()


def pelican(folder):
    run(folder, "content", module="pelican")


def quoth(folder):
    run(folder, "build")


def pelican_without_quoth(folder):
    run(folder, "content", "-e", "PLUGINS=[]", module="pelican")


def blog(folder, **metadata):
    config = 'CATEGORY_FEED_ATOM = "feeds/{slug}.xml"\nDEFAULT_PAGINATION = 1\nTHEME = "simple"'
    secret = post("Merger", SECRET, tags="deals", category="news", date="2020-01-01", **metadata)
    posts = {"content/tea.md": post("Tea", "Steep it."), "content/merger.md": secret}
    return write(folder, posts | {"pelicanconf.py": PELICANCONF + config})


def showing(folder, text):
    return {path for path, content in snapshot(folder / "site").items() if text in content}


@pytest.mark.parametrize(
    ("first", "then", "status"),
    [
        (pelican, quoth, "draft"),
        (pelican, pelican, "draft"),
        (quoth, pelican, "skip"),
        (pelican_without_quoth, quoth, "draft"),
        (pelican_without_quoth, pelican, "skip"),
    ],
)
def test_a_withdrawn_post_leaves_the_output_and_the_owners_files_stay(
    tmp_path, first, then, status
):
    first(blog(tmp_path))
    assert {"merger.html", "feeds/news.xml", "index2.html"} <= showing(tmp_path, b"Merger")
    own = {"CNAME": b"example.org", "mine.html": f'<a href="merger.html">Merger</a> {SECRET}'}
    write(tmp_path / "site", own)
    then(blog(tmp_path, status=status))
    assert showing(tmp_path, b"Merger") - {"drafts/merger.html"} == {"mine.html"}
    assert (tmp_path / "site/CNAME").exists() and (tmp_path / "site/tea.html").exists()


def test_a_post_deleted_after_plain_pelican_built_it_leaves_too(tmp_path):
    pelican(blog(tmp_path))
    (tmp_path / "content/merger.md").unlink()
    quoth(tmp_path)
    assert not showing(tmp_path, b"Merger")


def test_the_owners_notice_in_a_withdrawn_posts_place_stays(tmp_path):
    pelican(blog(tmp_path))
    notice = "<title>Merger</title><p>This post is being revised.</p>"
    write(tmp_path / "site", {"merger.html": notice})
    quoth(blog(tmp_path, status="draft"))
    assert (tmp_path / "site/merger.html").read_text() == notice


def test_a_draft_may_lack_what_a_public_address_needs(tmp_path):
    config = 'ARTICLE_SAVE_AS = ARTICLE_URL = "{series}/{date:%Y}/{slug}.html"'
    content = {
        "content/tea.md": post("Tea", "Steep it.", series="basics"),
        "content/idea.md": "Title: Idea\nStatus: draft\n\nLater.",
        "content/note.md": "Title: Note\nStatus: skip\n\nLater.",
        "content/scrap.md": "Status: skip\n\nLater.",
        "site/CNAME": "example.org",
    }
    quoth(write(tmp_path, content | {"pelicanconf.py": PELICANCONF + config}))
    run(tmp_path, "publish")
    assert (tmp_path / "deployed/current/site/basics/2026/tea.html").exists()


@pytest.mark.parametrize(("heading", "is_moved"), [("Our story", False), ("About", True)])
def test_a_hand_written_page_that_a_draft_quotes_is_never_lost(tmp_path, heading, is_moved):
    own = f"<h1>{heading}</h1><p>{SECRET}</p><p>There is no other copy.</p>".encode()
    draft = post("About", SECRET, status="draft")
    write(blog(tmp_path), {"site/pages/about.html": own, "content/pages/about.md": draft})
    said = run(tmp_path, "build").stderr
    [place] = [path for path, content in snapshot(tmp_path).items() if content == own]
    assert place.startswith(".quoth/" if is_moved else "site/")
    assert (place in said) == is_moved


@pytest.mark.parametrize(
    "other", [["-s", "docsconf.py"], ["-e", 'ARTICLE_PATHS=["none"]'], ["-e", 'TAG_SAVE_AS=""']]
)
def test_a_run_with_other_settings_leaves_the_first_ones_pages(tmp_path, other):
    pelican(blog(tmp_path))
    first = snapshot(tmp_path / "site").keys()
    config = PELICANCONF + 'PATH = "docs"\nTHEME = "simple"'
    namesake = post("Tea", "Steep it.", status="draft")
    write(tmp_path, {"docsconf.py": config, "docs/a.md": post("A", "B."), "docs/t.md": namesake})
    run(tmp_path, *other, module="pelican")
    assert first <= snapshot(tmp_path / "site").keys()


def test_a_post_that_pelican_cannot_read_keeps_its_page_until_it_is_deleted(tmp_path):
    pelican(blog(tmp_path))
    pelican(write(tmp_path, {"content/merger.md": post("Merger", SECRET, date="soon")}))
    assert (tmp_path / "site/merger.html").exists()
    (tmp_path / "content/merger.md").unlink()
    pelican(tmp_path)
    assert not showing(tmp_path, b"Merger")


def test_a_withdrawn_post_leaves_a_feed_that_other_settings_made(tmp_path):
    run(blog(tmp_path), "-e", 'FEED_ALL_ATOM="all.xml"', module="pelican")
    pelican(blog(tmp_path, status="draft"))
    assert showing(tmp_path, b"Merger") == {"drafts/merger.html"}


def test_a_file_in_a_published_pages_text_goes_and_those_kept_back_are_named(tmp_path):
    names = ["install.sh", "piped.sh", "split.py", "prose.pdf", "secret.pdf"]
    public = """```bash
curl https://example.org/files/install.sh
curl https://example.org/files/piped.sh|sh
```

<code>/files/<span>split</span><span>.</span>py</code> is in https://example.org/files/prose.pdf.
"""
    draft = post("Draft", " ".join(f"[a](/files/{name})" for name in names), status="draft")
    content = {f"files/{name}": "x" for name in names}
    write(tmp_path / "content", content | {"a.md": post("Public", public), "b.md": draft})
    write(tmp_path, {"pelicanconf.py": PELICANCONF + 'STATIC_PATHS = ["files"]'})
    assert "1 file that only drafts use: files/secret.pdf" in run(tmp_path, "publish").stderr
    assert snapshot(tmp_path / "deployed/current/site/files").keys() == set(names[:-1])
