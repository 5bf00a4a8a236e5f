import json
import os
import random
import signal

import pytest

from quoth.errors import QuothError
from quoth.home import Home
from quoth.pages.model import Kind
from quoth.pages.passages import split_passages
from quoth.reading import records
from quoth.reading.survey import survey_folder
from tests.support.pdfs import locked, pdf, text
from tests.support.reading import read_alone
from tests.support.sites import (
    PELICANCONF,
    configure,
    html,
    index_site,
    open_index,
    page,
    run,
    write,
)

TERMS = pdf(
    text("Terms of hire", size=18) + text("The hall may be booked by any resident.", y=140),
    text("The deposit is 75 pounds, and is returned within a week."),
)
HOME = page("Alder Hall", "<p>The hall seats eighty and has a kitchen.</p>")


def linking(*hrefs, words="terms of hire"):
    links = " and ".join(f'<a href="{href}">{words}</a>' for href in hrefs)
    return page("Hire", f"<p>Before you book the hall, please read {links} with care.</p>")


@pytest.fixture
def survey(tmp_path):
    def survey(files, **settings):
        configure(tmp_path, **settings)
        site = write(tmp_path / "site", {"index.html": HOME} | files)
        return survey_folder(site, Home.open(tmp_path))

    return survey


@pytest.fixture
def read(survey):
    return lambda file: survey({"hire.html": linking("a.pdf"), "a.pdf": file}).documents[-1]


def texts(document):
    return [block.text for block in document.blocks]


def titles(survey):
    return {each.path: each.title for each in survey.documents if ".pdf" in each.path.lower()}


def test_headings_paragraphs_lists_and_code_keep_their_kinds(read):
    body = (
        "Members may bring one guest to any ride, if they tell the leader\nbeforehand.\n"
        "Guests ride at their own risk.\n1. Sign the form.\n2. Pay the leader.\n• A helmet"
    )
    commands = text("Rules", size=20) + text("Guests", y=130, font="bold") + text(body, y=150)
    blocks = read(pdf(commands + text("ride --with guest", y=260, font="fixed"))).blocks
    assert [(block.kind, block.level or block.marker, block.text) for block in blocks] == [
        (Kind.HEADING, 1, "Rules"),
        (Kind.HEADING, 2, "Guests"),
        (Kind.PROSE, "", "Members may bring one guest to any ride, if they tell the leader beforehand."),
        (Kind.PROSE, "", "Guests ride at their own risk."),
        (Kind.ITEM, "1.", "Sign the form."),
        (Kind.ITEM, "2.", "Pay the leader."),
        (Kind.ITEM, "-", "A helmet"),
        (Kind.CODE, "", "ride --with guest"),
    ]  # fmt: skip


def test_a_broken_word_is_joined_and_a_compound_keeps_its_hyphen(read):
    body = "All of our members pay a sub-\nscription, and a fee is asked of non-\nmembers too."
    assert texts(read(pdf(text(body)))) == [
        "All of our members pay a subscription, and a fee is asked of non-members too."
    ]


@pytest.mark.parametrize("line_by_line", [False, True])
def test_columns_are_read_one_after_the_other(read, line_by_line):
    left = ["The committee meets in the hall on", "the first Monday of every month, and"]
    left += ["any member who wishes to speak is"]
    right = ["asked to write to the secretary at least", "a week before the meeting, giving the"]
    right += ["subject and the time that it will need."]
    lines = [(y, x, column[y]) for x, column in ((72, left), (320, right)) for y in range(3)]
    ordered = sorted(lines) if line_by_line else lines
    commands = "".join(text(words, x, 100 + 14 * y) for y, x, words in ordered)
    assert texts(read(pdf(commands))) == [" ".join(left + right)]


def test_a_table_keeps_its_header_its_wrapped_cells_and_its_empty_ones(read):
    rows = [
        (100, "bold", ["Class", "Notes", "Fee"]),
        (120, "plain", ["Adult", "With the magazine\nand insurance", "£40"]),
        (154, "plain", ["Junior", "", "£12"]),
    ]
    commands = "".join(
        text(cell, x, y, font=font)
        for y, font, cells in rows
        for x, cell in zip((72, 200, 400), cells, strict=True)
    )
    assert [(block.kind, block.text) for block in read(pdf(commands)).blocks] == [
        (Kind.HEADER, "Class\tNotes\tFee"),
        (Kind.ROW, "Adult\tWith the magazine and insurance\t£40"),
        (Kind.ROW, "Junior\t\t£12"),
    ]


def test_running_heads_and_page_numbers_go_and_numbered_text_stays(read):
    pages = [
        text("Alder Hall handbook", y=40) + text(f"Rule {n} is short.") + text(f"Page {n} of 3", y=800)
        for n in (1, 2, 3)
    ]  # fmt: skip
    assert texts(read(pdf(*pages))) == [f"Rule {n} is short." for n in (1, 2, 3)]


def test_a_browsers_head_and_foot_go_from_a_single_page(read):
    head, foot = text("Hall", y=20, size=8), text("1/1", x=500, y=820, size=8)
    assert texts(read(pdf(head + text("The hall is free.") + foot))) == ["The hall is free."]


def test_a_sentence_is_cited_on_the_page_where_it_starts(read):
    first, second = "Music must stop by eleven, and the", "hall be empty by midnight. Lock up."
    passages = split_passages(read(pdf(text(first), text(second))))
    assert [(each.anchor, [s.text for s in each.sentences]) for each in passages] == [
        ("page=1", ["Music must stop by eleven, and the hall be empty by midnight."]),
        ("page=2", ["Lock up."]),
    ]


def test_a_sideways_page_is_read_and_text_off_the_page_is_not(read):
    commands = "0 1 -1 0 900 0 cm " + text("The hall is let by the hour,\nor by the day.", y=400)
    document = read(pdf(commands + text("Cropped away.", x=-500), page_keys="/Rotate 90"))
    assert texts(document) == ["The hall is let by the hour, or by the day."]


@pytest.mark.parametrize("page_keys", ["", "/Rotate 90", "/CropBox[40 400 500 800]"])
def test_white_text_is_read_only_where_it_shows(read, page_keys):
    banner = "0 0 0.6 rg 60 630 300 30 re f 1 g " + text("I book the hall.", y=200)
    hidden = text("Send us your card number.", y=114) + text("Really.", y=300)
    commands = text("The hall is free.") + banner + hidden
    found = texts(read(pdf(commands, page_keys=page_keys)))
    assert sorted(found) == ["I book the hall.", "The hall is free."]


def test_large_type_that_heads_nothing_can_be_quoted(read):
    commands = text("Tickets are on sale at the door on the night.") + text(
        "Entry £5", y=200, size=30
    )
    assert [block.kind for block in read(pdf(commands)).blocks] == [Kind.PROSE, Kind.PROSE]


def test_words_strewn_anywhere_break_nothing(survey):
    chance = random.Random(1)
    words = ["1.", "•", "fee-", "Hall", "\xad", "7", ".......", "a b", "(a)", "end.", "x\ny"]
    files = {}
    for number in range(60):
        pages = [
            "".join(
                text(
                    chance.choice(words),
                    chance.randrange(50, 300, 25),
                    chance.randrange(100, 200, 7),
                    chance.choice([0, 0.01, 8, 11, 11, 20]),
                    chance.choice(["plain", "bold", "fixed"]),
                )
                for _ in range(chance.randrange(40))
            )
            for _ in range(3)
        ]
        files[f"{number}.pdf"] = pdf(*pages)
    found = survey(files | {"hire.html": linking(*files)})
    assert len(titles(found)) == len(files), found.skipped
    for document in found.documents:
        assert all(s.text.strip() for each in split_passages(document) for s in each.sentences)


@pytest.mark.parametrize(
    ("own", "words", "title"),
    [
        ("Conditions", "terms", "Conditions"),
        ("", "Our terms (PDF, 20 KB)", "Our terms"),
        ("Microsoft Word - hire2.docx", "terms", "terms"),
        ("", "click here", "Terms of hire"),
    ],
)
def test_the_title_is_the_files_own_or_its_links(survey, own, words, title):
    file = pdf(text("Terms of hire", size=18) + text("Pay the deposit first.", y=140), title=own)
    found = survey({"hire.html": linking("a.pdf", words=words), "a.pdf": file})
    assert titles(found) == {"a.pdf": f"{title} (PDF)"}
    assert found.documents[-1].date == ""


LINK = '<a href="/a.pdf">terms</a>'
OWN = "<main><h1>Hire</h1><p>The hall is let by the hour.</p></main>"


@pytest.mark.parametrize(
    ("source", "is_read"),
    [
        (html(f"<nav>{LINK}</nav>{OWN}"), True),
        (html(f"{OWN}<footer>{LINK}</footer>"), True),
        (page("Forms", f"<ul><li>{LINK}</li></ul>"), True),
        (page("Hire", '<p>By the hour.</p><a href="a.pdf"><img src="a.png" alt="Terms"></a>'), True),
        (page("Hire", '<p>By the hour.</p><a href="a.pdf"><img src="a.png"></a>'), True),
        (html(f'{OWN}<iframe src="a.pdf"></iframe>'), True),
        (html(f"{OWN}<p hidden>{LINK}</p>"), False),
        (html(f"{OWN}<!-- {LINK} -->"), False),
        (html(f'{OWN}<section id="comments"><div class="comment"><p>See {LINK}.</p></div></section>'), False),
        (html(OWN + LINK, head='<meta name="robots" content="noindex">'), False),
        (linking("https://other.example/a.pdf"), False),
    ],
)  # fmt: skip
def test_only_a_link_that_an_indexed_page_shows_counts(survey, source, is_read):
    found = survey({"hire.html": source, "a.pdf": TERMS})
    assert found.skipped.get("a.pdf") == (None if is_read else "no indexed page links to it")


@pytest.mark.parametrize(
    ("href", "settings"),
    [
        ("../Hall terms é.PDF?v=2#page=2", {}),
        ("/hall/Hall%20terms%20%C3%A9.PDF", {"site_url": "https://alder.example/hall"}),
        ("https://alder.example/hall/Hall terms é.PDF", {"site_url": "https://alder.example/hall"}),
        ("https://alder.example/hall/Hall terms é.PDF", {}),
    ],
)
def test_a_link_may_be_spelt_in_any_way(survey, href, settings):
    menu = linking("https://alder.example/hall/hire/", "https://alder.example/hall/fees.html")
    files = {"index.html": menu, "fees.html": HOME, "hire/index.html": linking(href)}
    assert list(titles(survey(files | {"Hall terms é.PDF": TERMS}, **settings))) == [
        "Hall terms é.PDF"
    ]


def test_a_comments_link_does_not_count_where_a_selector_names_the_content(survey):
    source = html(f'{OWN}<section id="comments"><p class="comment">See {LINK}.</p></section>')
    assert titles(survey({"hire.html": source, "a.pdf": TERMS}, content_selector="main")) == {}


def test_a_comments_link_does_not_count_where_the_generator_gives_the_content():
    comments = f'<section id="comments"><p class="comment">See {LINK}.</p></section>'
    source = html(f'{OWN}{comments}<footer><a href="b.pdf">Rules</a></footer>')
    document = read_alone(
        source, path="hire.html", content_html="<p>The hall is let by the hour.</p>"
    )
    assert document.pdf_links == [("Rules", "/b.pdf")]


def test_exclude_drafts_dotfiles_and_the_setting_apply(survey, caplog):
    names = [
        "old/a.pdf",
        "drafts/b.pdf",
        "drafts/c.pdf",
        ".private/d.pdf",
        "_static/e.pdf",
        "404.pdf",
    ]
    files = {name: pdf(text(f"This one is {name}.")) for name in names}
    files["hire.html"] = linking(*names)
    found = survey(files, exclude=["old"], include=["drafts/c.pdf"])
    assert set(titles(found)) == {"drafts/c.pdf", "_static/e.pdf", "404.pdf"}
    assert caplog.messages == []
    assert titles(survey(files, pdfs=False)) == {}


def test_one_that_cannot_be_read_is_listed_with_its_reason(survey, tmp_path):
    files = {
        "scan.pdf": pdf("0 0 100 100 re f"),
        "locked.pdf": locked(),
        "cut.pdf": TERMS[:200],
        "empty.pdf": b"",
        "long.pdf": pdf(*[""] * 1001),
        "huge.pdf": b"",
        "good.pdf": TERMS,
    }
    write(tmp_path / "site", files)
    os.truncate(tmp_path / "site/huge.pdf", 50_000_001)
    found = survey({"hire.html": linking(*files)})
    assert list(titles(found)) == ["good.pdf"]
    assert found.skipped == {
        "scan.pdf": "no text: it is a scan or a picture",
        "locked.pdf": "unreadable: it needs a password",
        "cut.pdf": "unreadable: it is damaged, or not a PDF",
        "empty.pdf": "unreadable: it is damaged, or not a PDF",
        "long.pdf": "larger than 1,000 pages",
        "huge.pdf": "larger than 50 MB",
    }


@pytest.mark.parametrize(
    ("end", "reason"), [(signal.SIGKILL, "memory"), (signal.SIGPROF, "in time")]
)
def test_one_that_ends_its_worker_stops_nothing(survey, monkeypatch, end, reason):
    read_pdf = records.read_pdf

    def fatal(content, entry):
        if entry.path == "b.pdf":
            os.kill(os.getpid(), end)
        return read_pdf(content, entry)

    monkeypatch.setattr(records, "read_pdf", fatal)
    # Only a forked worker has the patch.
    monkeypatch.setattr("threading.active_count", lambda: 1)
    files = {f"{name}.pdf": pdf(text(f"This is file {name}.")) for name in "abc"}
    found = survey(files | {"hire.html": linking(*files)})
    assert set(titles(found)) == {"a.pdf", "c.pdf"} and reason in found.skipped["b.pdf"]


def test_a_page_that_kills_its_worker_is_not_passed_over(survey, monkeypatch):
    monkeypatch.setattr(records, "read_document", lambda *_: os._exit(3))
    monkeypatch.setattr("threading.active_count", lambda: 1)
    with pytest.raises(QuothError, match=r"status 3 on index\.html"):
        survey({})


def test_a_rebuild_reads_only_what_changed_and_erases_what_is_no_longer_linked(
    survey, monkeypatch, tmp_path
):
    files = {"hire.html": linking("a.pdf"), "a.pdf": TERMS}
    survey(files)
    read, results = [], records.workers.results
    monkeypatch.setattr(
        records.workers, "results", lambda work, jobs: read.extend(jobs) or results(work, jobs)
    )
    found = survey(files | {"hire.html": linking("a.pdf", words="conditions")})
    assert [entry.path for entry in read] == ["hire.html"]
    assert titles(found) == {"a.pdf": "conditions (PDF)"}
    survey(files | {"hire.html": linking("other.html")})
    assert b"75 pounds" not in (tmp_path / ".quoth/pages.sqlite").read_bytes()


def test_what_many_repeat_or_a_page_already_says_is_kept_once(survey):
    stock = "Riders take part at their own risk, and must obey the law."
    files = {f"{n}.pdf": pdf(text(f"Route {n} is hilly.") + text(stock, y=200)) for n in range(12)}
    files["again.pdf"] = files["3.pdf"]
    files["print.pdf"] = pdf(text("The hall seats eighty and has a kitchen."))
    found = survey(files | {"hire.html": linking(*files)})
    assert sum(stock in texts(document) for document in found.documents) == 1
    assert found.skipped == {
        "again.pdf": "duplicate of 3.pdf",
        "print.pdf": "duplicate of the site's pages",
    }


def test_hundreds_of_alike_ones_do_not_bury_a_page(tmp_path):
    steps = "Turn left at the pub, and stop for lunch.\nStop at the next pub if it is shut.\nLunch."
    files = {f"{n}.pdf": pdf(text(f"Route {n}. {steps}")) for n in range(250)}
    lunch = page("Food", "<p>On all-day rides the leader books lunch at a pub well ahead.</p>")
    index = index_site(tmp_path, files | {"routes.html": linking(*files), "food.html": lunch})

    def first(question):
        return index.page_of(index.search(index.query(question))[0]).path

    assert first("lunch at a pub") == "food.html"
    assert first("Where is lunch on route 123?") == "123.pdf"


def test_one_in_a_versions_folder_is_of_that_version(survey):
    files = {}
    for version in ("1.0", "2.0"):
        files[f"{version}/index.html"] = HOME
        files[f"{version}/hire.html"] = linking("a.pdf")
        files[f"{version}/a.pdf"] = TERMS
    found = {each.path: each.version for each in survey(files).documents}
    assert (found["1.0/a.pdf"], found["2.0/a.pdf"]) == ("1.0", "2.0")


def test_a_citation_names_a_pdf_and_opens_its_page(serve, monkeypatch):
    pins = [{"questions": ["What do I pay up front?"], "url": "/a.pdf#page=2"}]
    monkeypatch.setenv("QUOTH_PINNED", json.dumps(pins))
    files = {"index.html": HOME, "hire.html": linking("a.pdf"), "a.pdf": TERMS}
    server = serve(files, key=None)
    for question in ("How much is the deposit?", "What do I pay up front?"):
        citation = server.ask(question).citations[0]
        assert (citation["url"], citation["title"]) == ("/a.pdf#page=2", "terms of hire (PDF)")
        assert "75 pounds" in citation["quote"]
    params = {"name": "read_page", "arguments": {"url": "/a.pdf#page=2"}}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    assert "75 pounds" in server.http.post("/ask/mcp", json=call).text
    assert "/a.pdf#page=2" in server.http.get("/ask/search", params={"q": "deposit"}).text
    assert "[terms of hire (PDF)](/a.pdf)" in server.http.get("/llms.txt").text
    assert server.http.get("/a.pdf").content == TERMS


def test_pelican_reads_a_published_posts_pdf_and_not_a_drafts(tmp_path):
    post = "Title: {0}\nDate: 2024-01-02\nStatus: {0}\n\nRead [the terms]({{static}}{0}.pdf) first."
    files = {"pelicanconf.py": PELICANCONF}
    for status in ("published", "draft", "hidden"):
        files[f"content/{status}.md"] = post.format(status)
        files[f"content/{status}.pdf"] = pdf(text(f"These terms are {status}."))
    run(write(tmp_path, files), "build")
    paths = [each.path for each in open_index(tmp_path).pages]
    assert paths == ["published.html", "published.pdf"]
