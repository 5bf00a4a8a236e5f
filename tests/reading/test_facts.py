import json

import pytest

from quoth.reading.facts import read_front
from quoth.reading.reader import Entry, read_document
from tests.support.sites import html

TEXT = "<p>Green tea wants cooler water than black tea.</p>"
DAY = '<time datetime="2024-03-09">9 March</time>'
OTHER = '<time datetime="2025-01-01">1 January</time>'
POST = {"@type": "BlogPosting", "datePublished": "2024-03-09T08:00:00Z"}


def read(inside="", head="", outside=""):
    body = f"<main><article><h1>Tea</h1>{inside}{TEXT}</article>{outside}</main>"
    return read_document(html(body, "Tea", head).encode(), Entry("tea.html", "tea.html"), "")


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
