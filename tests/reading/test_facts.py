import datetime
import json
import random

import pytest
from babel.dates import format_date
from selectolax.lexbor import LexborHTMLParser

from quoth.home import Home
from quoth.pages.model import Skipped
from quoth.pages.urls import url_of
from quoth.reading.html.dates import find_date
from quoth.reading.html.facts import read_facts, read_front
from quoth.reading.html.visibility import Appearance
from quoth.reading.reader import Entry, read_document
from quoth.reading.site.dates import settle_dates
from quoth.reading.survey import survey_folder
from tests.support.sites import html, write

TEXT = "<p>Green tea wants cooler water than black tea.</p>"
DAY = '<time datetime="2024-03-09">9 March</time>'
OTHER = '<time datetime="2025-01-01">1 January</time>'
POST = {"@type": "BlogPosting", "datePublished": "2024-03-09T08:00:00Z"}


def settle(pages, **files):
    def source(path):
        if path.replace(".", "_") not in files:
            raise Skipped("not a file")
        return files[path.replace(".", "_")].encode()

    documents = [
        read_document(text.encode(), Entry(path, url_of(path), vouched=True), "")
        for path, text in pages.items()
    ]
    settle_dates(documents, source, "")
    return {document.path: document for document in documents}


def post(title, inside="", head="", outside=""):
    body = f"<main><article><h1>{title}</h1>{inside}{TEXT}</article>{outside}</main>"
    return html(body, title, head)


def read(inside="", head="", outside=""):
    return settle({"tea.html": post("Tea", inside, head, outside), "b.html": post("Another post")})[
        "tea.html"
    ]


def days(pages, **files):
    return {path: page.date[:10] for path, page in settle(pages, **files).items() if page.date}


def linked(data):
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


@pytest.mark.parametrize(
    "markup",
    [
        {"head": linked(POST | {"author": [{"name": "Ada"}], "keywords": "green, water"})},
        {
            "head": linked(
                {
                    "@graph": [
                        POST | {"author": {"@id": "#a"}, "keywords": ["green", "water"]},
                        {"@id": "#a", "@type": "Person", "name": "Ada"},
                    ]
                }
            )
        },
        {
            "head": """<meta property="article:published_time" content="2024-03-09 08:00 +0100">
            <meta property="article:author" content="https://social.example/ada">
            <meta name="Author" content="Ada"><meta property="article:tag" content="green">
            <meta property="article:tag" content="water">"""
        },
        {
            "inside": """<footer><abbr class="published" title="2024-03-09T08:00">Sat</abbr>
            <span class="p-author">By Ada</span><a rel="tag">green</a><a rel="tag">water</a>
            </footer>"""
        },
        {
            "inside": """<p class="post-meta">March 9th, 2024 <a rel="author">Ada</a></p>
            <ul><li><a href="/tags/green/">#green</a><li><a href="/tags/water/">water</a>
            </ul>""",
            "head": '<script type="application/ld+json">{broken</script>',
        },
    ],
)
def test_each_kind_of_markup_gives_the_same_facts(markup):
    page = read(**markup)
    assert (page.date[:10], page.authors, page.tags) == ("2024-03-09", ["Ada"], ["green", "water"])


@pytest.mark.parametrize(
    "outside",
    [
        f"<aside>{OTHER}</aside>",
        f'<div id="comments"><article>{OTHER}<a rel="author">Bob</a></article></div>',
        f'<ul><li><a href="b.html">Another post</a> {OTHER}</li></ul>',
        f'<article><h2><a href="b.html">Another post</a></h2>{OTHER}</article>',
        f"<p>Last updated: {OTHER}</p>",
        f"<div><span>Last updated on <b>{OTHER}</b></span></div>",
        f"<footer><p>Senast ändrad: {OTHER}</p></footer>",
        f"<p>We meet on {OTHER}, in the hall.</p>",
        f"<div hidden>{OTHER}</div>",
    ],
)
def test_another_date_neither_makes_a_post_nor_dates_one(outside):
    assert (read(outside=outside).date, read(outside=outside).authors) == ("", [])
    assert read(f"<div>{DAY}</div>", outside=outside).date[:10] == "2024-03-09"


def test_the_last_change_is_kept_apart():
    assert read(f"<p>Last updated: {OTHER}</p>").modified[:10] == "2025-01-01"


@pytest.mark.parametrize("date", ["0001-01-01T00:00:00Z", "03/04/2020", "2024-13-45", "soon"])
def test_a_doubtful_date_is_none(date):
    assert read(head=f'<meta name="date" content="{date}">').date == ""


def test_contacts_are_the_owners():
    outside = """<div class="comment"><a href="mailto:bob@else.example">Bob</a></div>
    <a href="mailto:?subject=Tea">Share</a><a hidden href="mailto:old@tea.example">Old</a>
    <footer><a rel="me" href="https://social.example/@ada">Me</a> Write to ada@tea.example.
    <a href="tel:+44 20 7946 0000">Call</a></footer>"""
    assert read(outside=outside).contacts == [
        *("tel:+44-20-7946-0000", "mailto:ada@tea.example", "https://social.example/@ada")
    ]


def test_a_front_page_names_and_describes_its_site():
    front = html("", "Leaves", '<meta name="description" content="Notes on tea.">')
    assert read_front(front.encode()) == ("Leaves", "Notes on tea.")


@pytest.mark.parametrize(("label", "date"), [("Deadline:", ""), ("Date:", "2024-03-09")])
def test_a_labelled_date_is_the_pages_only_if_the_label_says_so(label, date):
    assert read(f"<p>{label} {DAY}</p>").date[:10] == date


@pytest.mark.parametrize(
    "lang", ["en", "en_GB", "de", "fr", "es", "pt", "ca", "ru", "pl", "cs", "fi", "hu", "tr", "ja", "ko", "hi"]
)  # fmt: skip
def test_a_written_date_is_read_in_its_language(lang):
    rng = random.Random(lang)
    for _ in range(40):
        day = datetime.date(1995, 1, 1) + datetime.timedelta(rng.randrange(12_000))
        text = format_date(day, rng.choice(["medium", "long", "full"]), locale=lang)
        assert find_date(text, lang).day == day.isoformat(), text


def test_a_month_is_read_though_the_theme_declares_english():
    german = (
        "<p>Der Tee wird nicht mit der Milch, sondern auf dem Herd und in der Kanne gemacht.</p>"
    )
    assert read(f"<div>9. März 2024</div>{german * 3}").date == "2024-03-09"


def test_reading_facts_leaves_the_tree_alone_and_gives_plain_data():
    tree = LexborHTMLParser(post("Tea", DAY))
    before, facts = tree.html, read_facts(tree, Appearance())
    assert tree.html == before
    assert facts["datelines"] and json.loads(json.dumps(facts)) == facts


def test_two_times_in_a_sidebar_are_the_first_day_and_the_last_change():
    sidebar = f"<nav><ul><li>{DAY}</li><li>{OTHER}</li></ul></nav>"
    page = settle({"a.html": html(f"{sidebar}<article><h1>Tea</h1>{TEXT}</article>", "Tea")})[
        "a.html"
    ]
    assert (page.date[:10], page.modified[:10]) == ("2024-03-09", "2025-01-01")


def test_a_changelog_is_not_a_post():
    entries = "".join(f"<h2>1.{n}</h2><p>2024-03-0{n}</p>{TEXT}" for n in (2, 1))
    assert read(entries).date == ""


@pytest.mark.parametrize(
    "entry",
    [
        "<article><h2>{link}</h2><div>{day}</div>" + TEXT + "</article>",
        "<h2>{link}</h2><p>{day}</p>" + TEXT,
        "<p>{day}</p><h2>{link}</h2>" + TEXT,
        '<li>{day} {link} <a href="/tags/x/">x</a></li>',
        "<dl><dt>{day}</dt><dd>{link}</dd></dl>",
    ],
)
def test_a_listing_dates_the_pages_that_it_links_to_and_not_itself(entry):
    entries = "".join(
        entry.format(link=f'<a href="/blog/{name}.html">{name}</a>', day=f"{day} March 2024")
        for name, day in (("Tea", 9), ("Cups", 2))
    )
    pages = {
        "index.html": post("News", entries),
        "Tea.html": post("Tea"),
        "Cups.html": post("Cups"),
    }
    assert days(pages) == {"Tea.html": "2024-03-09", "Cups.html": "2024-03-02"}


@pytest.mark.parametrize(
    "markup", [{"inside": f"<div>{DAY}</div>"}, {"head": linked(POST | {"datePublished": "2024-03-09T08:14:07Z"})}]
)  # fmt: skip
def test_a_date_that_every_page_has_is_the_templates_or_the_builds(markup):
    assert days({f"{name}.html": post(name, **markup) for name in ("Tea", "Cups", "Pots")}) == {}


def test_posts_may_all_be_published_on_one_day():
    pages = {f"{name}.html": post(name, head=linked(POST)) for name in ("Tea", "Cups", "Pots")}
    assert days(pages) == dict.fromkeys(pages, "2024-03-09")


@pytest.mark.parametrize(
    ("feed", "expected"),
    [
        (
            """<rss><channel><item><title>Tea</title><link>https://tea.example/blog/tea/</link>
            <pubDate>Sat, 09 Mar 2024 08:00:00 +0100</pubDate></item>
            <item><title>Cups</title><link>https://tea.example/blog/cups/</link>
            <pubDate>Mon, 01 Jan 0001 00:00:00 +0000</pubDate></item></channel></rss>""",
            {"tea/index.html": "2024-03-09"},
        ),
        (
            """\ufeff<feed xmlns="http://www.w3.org/2005/Atom"><entry><title>Tea</title>
            <link rel="replies" href="/x"/><link href="tea/"/>
            <published>2024-03-09T08:00:00Z</published></entry></feed>""",
            {"tea/index.html": "2024-03-09"},
        ),
        ("", {}),
        ("not a feed", {}),
    ],
    ids=["rss", "atom", "empty", "broken"],
)
def test_a_feed_dates_its_posts(feed, expected):
    head = (
        '<link rel="alternate" type="application/rss+xml" href="https://tea.example/blog/feed.xml">'
    )
    pages = {"tea/index.html": post("Tea", head=head), "cups/index.html": post("Cups")}
    assert days(pages, feed_xml=feed) == expected


def test_an_address_dates_a_post_but_not_a_days_archive_or_an_apis_version():
    posts = ["2024/03/09/tea/index.html", "news/2024-03-09-tea.html"]
    others = ["2024/03/09/index.html", "api/2024-03-09/tea.html", "2024/13/45/tea.html"]
    assert days({path: post("Tea") for path in posts + others}) == dict.fromkeys(
        posts, "2024-03-09"
    )


def test_a_rebuild_sees_a_change_to_the_feed_alone(tmp_path):
    head = '<link rel="alternate" type="application/atom+xml" href="feed.xml">'
    site = write(tmp_path / "site", {"tea.html": post("Tea", head=head)})
    for day in ("2024-03-09", "2024-03-10"):
        entry = f'<title>Tea</title><link href="tea.html"/><published>{day}</published>'
        (site / "feed.xml").write_text(f"<feed><entry>{entry}</entry></feed>")
        assert survey_folder(site, Home.open(tmp_path)).documents[0].date[:10] == day


@pytest.mark.parametrize(
    ("stated", "kept"),
    [("None", ""), ("undefined", ""), ("On tea", "On tea"), ("茶の本", "茶の本")],
)
def test_a_templates_word_for_no_value_is_no_description(stated, kept):
    front = html("", "Leaves", f'<meta name="description" content="{stated}">')
    assert read_front(front.encode())[1] == kept
