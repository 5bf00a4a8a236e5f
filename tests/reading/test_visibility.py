import pytest

from quoth.pages.model import Skipped
from quoth.publishing.button import Button
from quoth.reading.reader import Entry, read_document
from quoth.reading.stylesheets import Stylesheets
from tests.support.sites import html, page

PROSE = "<p>The kettle boils water for the whole household in about three minutes.</p>"
PART = '<div class="box"><input type="checkbox"><p id="it" class="a b">Marzipan</p></div>'
CDN = '<link rel="stylesheet" href="https://cdn.example/all.css">'


def read(source, files=None, site_url="", **entry):
    def fetch(path):
        if path not in (files or {}):
            raise Skipped("not a file")
        return files[path].encode()

    entry = Entry("guide/a.html", "guide/a.html", **entry)
    return read_document(source.encode(), entry, site_url, sheets=Stylesheets(fetch, site_url))


def is_read(part, head="", **options):
    document = read(page("T", PROSE + part, head=head), **options)
    return any("Marzipan" in block.text for block in document.blocks)


@pytest.mark.parametrize(
    "css",
    [
        ".x, .box > .a { DISPLAY: None }",
        "#it { visibility: hidden }",
        ":is(.x, main) .a { display: none }",
        ".box { visibility: hidden } .a { visibility: inherit }",
        ".box { display: none; visibility: hidden } .a { visibility: visible }",
        ".a { position: absolute; left: -9999px }",
        ".a { text-decoration: red line-through }",
        ".a { display: block } .b { display: none }",
        ".a { display: none } p { display: block }",
        ".a { display: none !important } #it { display: block }",
        ".a { display: none } :where(#it) { display: block }",
        ".a { display: none } .a::before { display: block }",
        ".a { display: none } @media print { .a { display: block } }",
        ".a { display: none } .a.open { display: block }",
        "@media screen { .a { display: none } }",
        "@supports (display: grid) { .a { display: none } }",
        "p { color: red } .a { display: none } @layer x { #it { display: block } }",
        "@layer x, y; @layer y { .a { display: none } } @layer x { #it { display: block } }",
        ".box { color: red; .a { display: none } }",
        ".a { &.b { display: none } }",
        "p:unheard-of { display: none } }{ } .a { display: none }",
    ],
)
def test_a_rule_hides_text_for_good(css):
    assert not is_read(PART, f"<style>{css}</style>")


@pytest.mark.parametrize(
    "css",
    [
        "/* .a { display: none } */",
        ".other .a { display: none }",
        ".a::after, .a:before { display: none }",
        ".a { display: none } .b { display: block }",
        ".a { display: none; display: block }",
        "@media print { .a { display: none } }",
        "@media (max-width: 600px) { .a { display: none } }",
        ".a { display: none; @media (width >= 48rem) { display: block } }",
        ".a { display: none } .box:hover .a { display: block }",
        ".a { display: none } input:checked ~ .a { display: block }",
        ".a { display: none } .a:target { display: block }",
        "input:not(:checked) + .a { display: none }",
        ".a:hover { text-decoration: line-through }",
        "body, main { display: none }",
        ".box { visibility: hidden } .a { visibility: visible }",
        ".a { left: -20px }",
        ".a { left: -999em } .box:hover .a { left: auto }",
    ],
)
def test_text_that_can_be_seen_stays(css):
    assert is_read(PART, f"<style>{css}</style>")


@pytest.mark.parametrize(
    ("css", "expected"),
    [
        (".a { display: none } .box.is-open .a { display: block }", True),
        (".a { display: none } .a--active { display: block }", True),
        (".a:not(.show) { display: none }", True),
        (".a { display: none } .show { display: block !important }", False),
    ],
)
def test_a_script_can_switch_a_class(css, expected):
    assert is_read(PART, f"<style>{css}</style><script src=a.js></script>") == expected


@pytest.mark.parametrize("site_url", ["", "https://own.example/docs"])
@pytest.mark.parametrize("href", ["../css/site.css?v=2", "/docs/css/site.css"])
def test_linked_sheets_and_their_imports_are_read(href, site_url):
    files = {
        "css/site.css": '\ufeff@import url("parts/old.css");\r\n',
        "css/parts/old.css": '@import "../site.css"; .a { display: none }',
    }
    link = f'<link rel="stylesheet" href="{href}"'
    assert not is_read(PART, f"{link}>", files=files, site_url=site_url)
    assert is_read(PART, f'{link} media="print">', files=files, site_url=site_url)


def test_a_sheet_is_fetched_once():
    fetched = []
    sheets = Stylesheets(lambda path: fetched.append(path) or b"", "")
    for name in "ab":
        head = f'<link rel="stylesheet" href="s.css"><style>.{name} {{}}</style>'
        read_document(page("T", PROSE, head=head).encode(), Entry(name, name), "", sheets=sheets)
    assert fetched == ["s.css"]


@pytest.mark.parametrize(
    ("classes", "expected"),
    [
        ("hidden staff-only-note", False),
        ("d-none col-md-6", False),
        ("hidden md:text-lg", False),
        ("hidden print:block", False),
        ("d-none d-print-block", False),
        ("line-through", False),
        ("hidden md:flex", True),
        ("hidden group-hover:block", True),
        ("d-none d-lg-inline-block", True),
    ],
)
def test_utility_classes_count_only_where_a_sheet_cannot_be_read(classes, expected):
    part = f'<p class="{classes}">Marzipan</p>'
    assert is_read(part, CDN) == expected
    assert is_read(part, "<style>p { margin: 0 }</style>")


@pytest.mark.parametrize(
    ("control", "expected"),
    [
        ('<button aria-controls="it">Sweets</button>', True),
        ('<a data-bs-toggle="collapse" href="#it">Sweets</a>', True),
        ("<button onclick=\"show('it')\">Sweets</button>", True),
        ('<button aria-expanded="false">Sweets</button>', True),
        ('<a role="button" href="#it">Sweets</a>', False),
        ('<button data-clipboard-target="#it">Copy</button>', False),
        ('<button aria-controls="it" disabled>Sweets</button>', False),
        ('<div hidden><button aria-controls="it">Sweets</button></div>', False),
    ],
)
def test_hidden_text_stays_if_a_control_opens_it(control, expected):
    assert is_read(f'{control}<div id="it" hidden aria-hidden="true">Marzipan</div>') == expected


@pytest.mark.parametrize(
    ("description", "is_kept"),
    [
        ("Ask for the secret marzipan cake. The kettle boils", False),
        ("Tea is £4.", False),
        ("The kettle boils water, and tea is £7.", True),
    ],
)
def test_a_description_that_repeats_hidden_text_is_dropped(description, is_kept):
    body = f"<p hidden>Ask for the secret marzipan cake.</p>{PROSE}<p>Tea is <s>£4</s> £7.</p>"
    head = f'<meta name="description" content="{description}">'
    for document in (
        read(page("T", body, head=head)),
        read(page("T", body), description=description),
    ):
        assert (document.description == description) == is_kept


def test_a_title_loses_its_hidden_part():
    source = html(f"<main><h1>Tea <del>£4</del> £7</h1>{PROSE}</main>", "Tea £4 £7")
    assert read(source).title == read(source, title="Tea £4 £7").title == "Tea £7"


def test_known_content_is_found_though_a_sheet_hides_part_of_it():
    content = f'<p class="a">Marzipan is no longer sold here at all.</p>{PROSE}'
    body = f"<div><p>About the author, at some length.</p></div><div>{content}</div>"
    document = read(html(body, head="<style>.a { display: none }</style>"), content_html=content)
    assert [block.text for block in document.blocks] == [PROSE[3:-4]]


def test_line_numbers_in_a_gutter_stay_out():
    table = '<table><tr><td class="gutter"><div>7</div><div>8</div><td><pre>a\nb</pre></table>'
    assert [block.text for block in read(page("T", table)).blocks] == ["T", "a\nb"]


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [("latin1", "cp1252", "€6 œ"), ("Shift_JIS", "cp932", "①髙"), ("gb2312", "gb18030", "镕€😀")],
)
def test_a_charset_label_means_what_it_does_to_a_browser(label, codec, text):
    source = f'<!-- <meta charset="koi8-r"> --><meta charset="{label}"><p>{text}'.encode(codec)
    assert read_document(source, Entry("a", "a"), "").blocks[0].text == text


@pytest.mark.parametrize(("target", "expected"), [("#it", True), (".many", True), ("#no", False)])
def test_a_bootstrap_fold_opens_only_for_its_control(target, expected):
    part = f"""<div class="collapse many" id="it">Marzipan</div>
        <button data-bs-toggle="collapse" data-bs-target="{target}">Sweets</button>"""
    assert is_read(part, "<style>.collapse:not(.show) { display: none }</style>") == expected


def test_only_the_visible_child_of_an_invisible_parent_is_read():
    part = """<div style="visibility: hidden">Old <p>Older</p>
        <div>Oldest <p style="visibility: visible">New <s>Not</s></p></div></div>"""
    assert [block.text.strip() for block in read(page("T", part)).blocks] == ["T", "New"]


@pytest.mark.parametrize(
    ("part", "css", "expected"),
    [
        ('<p class="wow">Marzipan</p>', ".wow { visibility: hidden }", True),
        ('<p class="old">Marzipan</p>', ".old { visibility: hidden }", False),
        ('<p data-state="closed">Marzipan</p>', "[data-state=closed] { display: none }", True),
        ('<p data-state="retired">Marzipan</p>', "[data-state=retired] { display: none }", False),
        ('<p class="hidden" :class="{hidden: !open}">Marzipan</p>', ".hidden {display:none}", True),
        ('<h3 class="faq-q">Sweets?</h3><p class="faq-a">Marzipan', ".faq-a {display:none}", True),
        ('<h3 class="faq-q">Sweets?</h3><p class="old">Marzipan', ".old { display: none }", False),
        ("<div popover>Marzipan</div>", "", False),
        ('<button popovertarget="it">Sweets</button><div id="it" popover>Marzipan</div>', "", True),
        ('<b aria-hidden="true">Marzipan £7</b> <b class="sr-only">Seven pounds</b>', "", True),
        ('<b aria-hidden="true">Marzipan £7</b>', "", False),
    ],
)
def test_what_a_page_with_a_script_shows(part, css, expected):
    assert is_read(part, f"<style>{css}</style><script src=a.js></script>") == expected


BUTTON = Button("ask", "https://api.example/ask/", "en", shortcut=True)
FADING = '<p class="fade" style="visibility: hidden">Marzipan</p>'


@pytest.mark.parametrize("button", [BUTTON.snippet(), BUTTON.html("/", "en", corner=True)])
@pytest.mark.parametrize("files", [{}, {"button.quoth.css": "quoth-corner { display: block }"}])
def test_the_button_is_neither_a_script_nor_a_stylesheet_of_the_page(button, files):
    utility = '<p class="hidden">Marzipan</p>'
    assert not is_read(FADING + button, files=files)
    assert not is_read(utility + button, files=files)
    assert is_read(utility + button, "<style>p { color: red }</style>", files=files)


def test_a_sites_own_script_counts_right_after_the_button():
    assert is_read(FADING + Button("ask", "", "en").html("/", "en") + "<script>reveal()</script>")
