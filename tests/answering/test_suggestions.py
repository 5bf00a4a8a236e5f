import pytest

from quoth.answering.suggestions import Suggestion, suggest
from tests.support.sites import (
    PELICANCONF,
    TEAPOT,
    html,
    index_site,
    open_index,
    page,
    post,
    run,
    write,
)

PAGES = TEAPOT | {
    "long.html": page("Long", f"<p>{'Some more words, ' * 30}a samovar, {'and so on ' * 30}.</p>"),
    "zh.html": page("§", "<p>服务器的默认端口是八千。</p>"),
    "signs.html": page("Signs", "<p>Put <code>?.</code> in an <code>if</code> block.</p>"),
    "many.html": page(
        "Many",
        "".join(f'<h2 id="s{n}">S{n}</h2><p>{f"Oolong {n} is sold. " * 99}</p>' for n in range(9)),
    ),
}


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    return index_site(tmp_path_factory.mktemp("suggestions"), PAGES)


def test_a_suggestion_is_a_section_with_its_matching_words_as_written(index):
    assert suggest(index, "rotating log", None, "https://a.example")[0] == Suggestion(
        "https://a.example/guide/logs.html#rotation",
        "Logs",
        "Rotation",
        "Logs rotate every night at two.",
        ("Logs", "Rotation", "rotate"),
    )


@pytest.mark.parametrize(
    ("text", "url", "mark"),
    [
        ("rotati", "/guide/logs.html#rotation", "Rotation"),
        ("event vi", "/guide/logs.html#windows", "Viewer"),
        ("administrat", "/install.html#windows", "administrator"),
        ("端口", "/zh.html", "端口"),
        ("?.", "/signs.html", "?."),
        ("if", "/signs.html", "if"),
    ],
)
def test_what_is_typed_so_far_is_found_and_marked(index, text, url, mark):
    best = suggest(index, text, None, "")[0]
    assert (best.url, mark in best.marks) == (url, True)


def test_a_word_before_a_space_is_finished(index):
    assert suggest(index, "sam", None, "")
    assert suggest(index, "sam ", None, "") == []


def test_the_excerpt_is_cut_round_the_match(index):
    excerpt = suggest(index, "samovar", None, "")[0].excerpt
    assert "a samovar," in excerpt
    assert excerpt[0] == excerpt[-1] == "…"
    assert len(excerpt) <= 161


def test_five_sections_are_suggested_once_each(index):
    urls = [each.url for each in suggest(index, "oolong", None, "")]
    assert len(urls) == len(set(urls)) == 5


@pytest.mark.parametrize(
    "text", ["", " ", "?", "\0", "zzz " * 100_000], ids=lambda text: repr(text[:4])
)
def test_nothing_is_suggested_for_no_word_of_the_site(index, text):
    assert suggest(index, text, None, "") == []


def test_suggestions_are_from_the_version_of_the_page(tmp_path):
    pages = {
        f"{version}/{name}.html": page(name, f"<p>The {name} of {version} is 4180.</p>")
        for version in ("v1", "v2")
        for name in ("index", "port", "logs")
    }
    index = index_site(tmp_path, pages)
    for version in ("v1", "v2"):
        found = suggest(index, "por", f"/{version}/logs.html", "")
        assert [each.url for each in found] == [f"/{version}/port.html"]


def test_a_title_or_a_menu_name_comes_first_and_then_a_heading(tmp_path):
    menu = '<nav><a href="safe.html">Security &amp; privacy</a><a href="{}.html">Next</a></nav>'
    texts = {
        "safe": ("What is protected", "<p>Nobody can read your drafts.</p>"),
        "keys": ("Claude", '<p>It writes.</p><h2 id="key">Set the API key</h2><p>Use a file.</p>'),
        "noise": ("Notes", f"<p>{'API security needs K, and privacy instead. ' * 5}</p>"),
        "start": ("Installing", "<p>Run the wizard.</p>"),
    }
    pages = {
        f"{name}.html": html(f"{menu.format(after)}<main><h1>{title}</h1>{text}</main>", title)
        for (name, (title, text)), after in zip(texts.items(), reversed(texts), strict=True)
    }
    index = index_site(tmp_path, pages)
    firsts = {"security": "/safe.html", "PRIVACY sec": "/safe.html", "inst": "/start.html"}
    firsts["api k"] = "/keys.html#key"
    assert {text: suggest(index, text, None, "")[0].url for text in firsts} == firsts
    assert suggest(index, "next", None, "") == []


def test_pelican_gives_a_menu_name_whatever_the_theme_shows(tmp_path, words):
    files = {
        "pelicanconf.py": PELICANCONF,
        "content/a.md": post("Old", "Some words.", date="2020-02-03", menu="Zeppelins"),
    }
    run(write(tmp_path, files), "build")
    assert [each.title for each in suggest(open_index(tmp_path), "zepp", None, "")] == ["Old"]
