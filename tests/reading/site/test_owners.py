import pytest

from quoth.home import Home
from quoth.pages.passages import split_passages
from quoth.reading import records
from quoth.reading.reader import Entry, read_document
from quoth.reading.site.dates import settle_dates
from quoth.reading.site.owners import settle_owners
from quoth.reading.survey import survey_folder
from tests.support.sites import html, page, write

TOPICS = ("kettles", "cups", "spoons", "trays")


def own(topic):
    return f"<p>All of our {topic} are made by hand, in a workshop beside the river.</p>"


@pytest.fixture
def read(tmp_path):
    """Each page's text, by its name, and the reasons for those that are skipped."""

    def read(pages):
        site = write(tmp_path / "site", {f"{name}.html": text for name, text in pages.items()})
        survey = survey_folder(site, Home.open(tmp_path))
        texts = {d.path[:-5]: "\n".join(b.text for b in d.blocks) for d in survey.documents}
        return texts, survey.skipped

    return read


def holders(texts, words):
    return [name for name, text in texts.items() if words in text]


@pytest.mark.parametrize(
    "layout",
    [
        "<main><h1>{0}</h1>{1}<div><h2>Like it?</h2><p>Tell your friends.</p></div></main>",
        "<div>Tell your friends.</div><div><h1>{0}</h1>{1}</div>",
        "<table><tr><td>Tell your friends.</td><td><h1>{0}</h1>{1}</td></tr></table>",
        "<h1>{0}</h1>{1}<p>Tell your friends.</p>",
    ],
)
def test_what_pages_share_in_one_place_is_template(read, layout):
    texts, _ = read({t: html(layout.format(t, own(t)), t) for t in TOPICS})
    assert texts == {t: f"{t}\n{own(t)[3:-4]}" for t in TOPICS}


@pytest.mark.parametrize(
    "shared",
    [
        '<div class="warning"><p>Unplug it first.</p></div>{0}',
        "<ol><li>Unplug it first.<li>Wash the {1}.</ol>",
        "{0}<pre>Unplug it first.</pre>",
        "{0}<p>Unplug it first.</p><p>Then dry the {1}.</p>",
        "<table><tr><td>Care<td>Unplug it first.<tr><td>Kind<td>{1}</table>",
    ],
)
def test_what_authors_repeat_stays_with_its_subject(read, shared):
    texts, _ = read({t: page(t, shared.format(own(t), t)) for t in TOPICS})
    assert sorted(holders(texts, "Unplug it first.")) == sorted(TOPICS)


def test_a_field_that_several_pages_fill_alike_is_not_template(read):
    prices = ["£9", "£9", "£9", "£12"]
    pages = {
        t: page(t, f'{own(t)}<p class="price">{p}</p>') for t, p in zip(TOPICS, prices, strict=True)
    }
    pages |= {f"note{n}": page(f"Note {n}", own(n)) for n in range(3)}
    assert len(holders(read(pages)[0], "£9")) == 3


@pytest.mark.parametrize("tag", ["footer", "div"])
def test_the_templates_contact_details_and_hours_are_kept_once(read, tag):
    foot = f"""<{tag}><h3>Opening hours</h3><ul><li>Monday to Friday, 9am to 5pm<li>Holidays: shut</ul>
        <address>Call 01632 960123</address><div>Built with love.</div></{tag}>"""
    texts, _ = read({t: html(f"<h1>{t}</h1>{own(t)}{foot}", t) for t in ("index", *TOPICS)})
    for words in ("Opening hours", "9am to 5pm", "Holidays: shut", "01632 960123"):
        assert holders(texts, words) == ["index"]
    assert holders(texts, "Built with love") == []


def test_a_detail_is_kept_on_a_page_that_shows_it(read):
    pages = {t: html(f"<main><h1>{t}</h1>{own(t)}</main>", t) for t in ("index", *TOPICS)}
    pages["cups"] = pages["cups"].replace("</main>", "</main><footer>Call 01632 960123</footer>")
    assert holders(read(pages)[0], "01632 960123") == ["cups"]


def test_a_card_keeps_what_its_page_does_not_say(read):
    cards = "".join(
        f'<div><h2><a href="{t}.html">{t}</a></h2>{own(t)}<p>£{len(t)}</p></div>'
        for t in TOPICS[:2]
    )
    texts, _ = read({t: page(t, own(t)) for t in TOPICS} | {"shop": page("Shop", cards)})
    assert texts["shop"] == "Shop\nkettles\n£7\ncups\n£4"


def test_a_post_that_is_only_a_link_to_a_file_is_no_listing(read):
    related = f'<h2><a href="cups.html">cups</a></h2>{own("cups")}'
    agenda = page("Agenda", f'<p><a href="may.pdf">Agenda for May</a></p><div>{related}</div>')
    assert (
        read({"cups": page("cups", own("cups")), "a": agenda})[0]["a"] == "Agenda\nAgenda for May"
    )


def test_two_pages_that_link_to_each_other_do_not_both_lose_their_text(read):
    def linking(title, other):
        return page(title, f'<div><h2><a href="{other}.html">{other}</a></h2>{own("pots")}</div>')

    assert len(holders(read({"a": linking("a", "b"), "b": linking("b", "a")})[0], "pots")) == 1


def test_a_title_that_every_page_has_gives_way_to_the_pages_heading(read, tmp_path):
    read({t: html(f"<h1>Tea shop</h1><h2>{t}</h2>{own(t)}", "Tea shop") for t in TOPICS})
    documents = survey_folder(tmp_path / "site", Home.open(tmp_path)).documents
    assert {document.title for document in documents} == set(TOPICS)


@pytest.mark.parametrize(
    "slow",
    [
        "<div>" * 60_000,
        "<style>tr[x] ~ tr ~ tr ~ tr ~ tr { display: none }</style><table>" + "<tr><td>a" * 400,
    ],
    ids=["nesting", "selector"],
)
def test_a_page_that_takes_too_long_is_named_and_holds_up_no_other(read, monkeypatch, slow):
    monkeypatch.setattr(records, "_PAGE_S", 0.3)
    monkeypatch.setattr(records, "_PAGE_S_PER_MB", 0)
    # Only a forked worker has the patches.
    monkeypatch.setattr("threading.active_count", lambda: 1)
    texts, skipped = read({"a": slow, "cups": page("cups", own("cups"))})
    assert list(texts) == ["cups"]
    assert "nest" in skipped["a.html"]


def dated(title, body, day):
    head = f'<meta property="article:published_time" content="2024-03-{day:02}">'
    return html(body, f"{title} - Parish", head=head)


@pytest.mark.parametrize(
    "beside",
    [
        '<div><a href="{0}.html">{0} Next</a></div>',
        '<div><div><a href="{0}.html"><img src=a.png></a></div><div>{0}</div></div>',
        '<div><a href="{0}.html"><div>3 March</div><div>{0}</div><div>Shut: {0}</div></a></div>',
    ],
)
def test_a_short_post_is_no_part_of_the_card_beside_it(read, beside):
    pages = {
        topic: dated(
            topic, f"<main><p>Shut: {topic}</p>{beside.format(TOPICS[n - 1])}</main>", n + 1
        )
        for n, topic in enumerate(TOPICS)
    }
    texts, _ = read(pages)
    assert [topic for topic in TOPICS if f"Shut: {topic}" in texts.get(topic, "")] == list(TOPICS)


def test_posts_keep_the_one_sentence_that_they_all_say(read):
    body = (
        '<h1>Agenda {0}</h1><div><p>We meet in the hall.</p><p><a href="{0}.pdf">No. {0}</a></div>'
    )
    pages = {f"a{n}": dated(f"Agenda {n}", body.format(n), n) for n in range(1, 21)}
    texts, _ = read(pages | {"pots": dated("Pots", f"<h1>Pots</h1><div>{own('pots')}</div>", 25)})
    assert len(holders(texts, "We meet in the hall.")) == 20


def test_two_posts_that_say_the_same_on_different_days_are_no_copies(read):
    body = "<main><h1>No market</h1><p>There is no market this week.</p></main>"
    days = {"first": 4, "second": 11, "print/second": 11}
    texts, skipped = read({name: dated("No market", body, day) for name, day in days.items()})
    assert (list(texts), list(skipped)) == (["first", "second"], ["print/second.html"])


def test_what_only_some_pages_end_with_is_their_authors(read):
    pages = {t: page(t, f"{own(t)}<p>Bring a towel.</p>") for t in TOPICS[:3]}
    texts, _ = read(pages | {t: page(t, own(t)) for t in ("a", "b")})
    assert len(holders(texts, "Bring a towel.")) == 3


@pytest.mark.parametrize("line", ["<p><b>{}</b></p>", "<h2>{}</h2>"])
@pytest.mark.parametrize("foot", ["<footer>Tea Ltd</footer>", "<div>Tea Ltd</div>"])
def test_a_last_line_in_bold_or_large_type_can_be_quoted(read, tmp_path, line, foot):
    last = {t: f"No {t} in winter" for t in TOPICS}
    read({t: html(f"<h1>{t}</h1>{own(t)}{line.format(last[t])}{foot}", t) for t in TOPICS})
    for document in survey_folder(tmp_path / "site", Home.open(tmp_path)).documents:
        passage = split_passages(document)[-1]
        assert passage.sentences[passage.citable[-1]].text == last[document.title]


@pytest.mark.parametrize("count", [2, 4])
@pytest.mark.parametrize(
    "details",
    [
        "<table><tr><td>Mon<td>Closed<tr><td>Tue<td>8 - 4</table>",
        "<p>Open every day, 8 - 4</p>",
        "<p><b>Tue-Sat 8 - 4, since 1998</b></p>",
    ],
)
def test_hours_are_kept_once_however_they_are_written(read, details, count):
    names = ("index", *TOPICS)[:count]
    layout = "<div id=text><h1>{0}</h1>{1}</div><div id=side>{2}</div>"
    texts, _ = read({t: html(layout.format(t, own(t), details), t) for t in names})
    assert holders(texts, "8 - 4") == ["index"]


def test_a_table_that_lays_out_a_menu_beside_the_text_is_no_row(read):
    menu = "<br>".join(f'<a href="{t}.html">To {t}</a>' for t in TOPICS)
    layout = "<table><tr><td>{0}<td>{1}<p>Ask for {2}.</table>"
    texts, _ = read({t: html(layout.format(menu, own(t), t), t) for t in TOPICS})
    assert texts == {t: f"{own(t)[3:-4]}\nAsk for {t}." for t in TOPICS}


@pytest.mark.parametrize(
    "heading", ["", "<h4>{}</h4>", '<h1><a href="https://parish.example/{0}.html">{0}</a></h1>']
)
def test_a_title_is_without_the_sites_name(read, tmp_path, heading):
    read({t: dated(t, heading.format(t) + own(t), 1) for t in TOPICS})
    documents = survey_folder(tmp_path / "site", Home.open(tmp_path)).documents
    assert {document.title for document in documents} == set(TOPICS)


def test_an_archive_of_one_post_is_a_listing(read):
    entry = '<main><h1>March</h1><div><time>2024-03-04</time><div><a href="cups.html">cups</a></div></div>'
    texts, _ = read({"cups": dated("cups", own("cups"), 4), "march": html(entry, "March")})
    assert list(texts) == ["cups"]


@pytest.mark.parametrize("head", ["", '<meta name="date" content="2023-09-11">'])
def test_an_opening_line_that_names_a_day_is_no_byline(head):
    line = "Bins go out on 11 September 2023, and not on the usual day"
    document = read_document(
        page("Bins", f"<p>{line}</p>{own('bins')}", head=head).encode(),
        Entry("a.html", "a.html"),
        "",
    )
    settle_dates([document], None, "")
    settle_owners([document], "", set())
    assert (bool(document.date), document.blocks[1].text) == (bool(head), line)


def test_a_page_of_a_few_words_beside_teasers_is_no_listing(read):
    recent = f'<div><h2><a href="cups.html">cups</a></h2>{own("cups")}</div>'
    pages = {"cups": page("cups", own("cups")), "a": page("Hours", f"<p>Shut for now</p>{recent}")}
    assert read(pages)[0]["a"] == "Hours\nShut for now"


def test_a_sites_only_page_keeps_the_parts_around_its_prose(read):
    body = f"<h1>Bob</h1><div>{own('pots') * 9}</div><div><h2>Areas</h2><ul><li>Totnes</ul></div>"
    assert read({"index": html(body, "Bob")})[0]["index"].endswith("Areas\nTotnes")


def test_news_under_a_link_is_no_part_of_a_teaser(read):
    news = f'{own("bowls")}<h2><a href="cups.html">cups</a></h2><p>Moved to the pub</p>'
    texts, _ = read({"cups": page("cups", own("cups")), "index": page("Club", news)})
    assert holders(texts, "Moved to the pub") == ["index"]


def test_a_line_in_bold_names_a_page_that_has_no_heading(read, tmp_path):
    read({t: html(f"<p><b>{t}</b></p>{own(t)}", "Tea shop") for t in TOPICS})
    documents = survey_folder(tmp_path / "site", Home.open(tmp_path)).documents
    assert {document.title for document in documents} == set(TOPICS)
