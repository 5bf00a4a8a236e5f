import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from quoth.reading.nesting import is_too_deep

DEEP = [
    "<fieldset>",
    "<My-Element>",
    "<b>",
    "<div/>",
    "<div></span>",
    "<span></x>",
    "<span><div></span>",
    "<b><div></b>",
    "<p><b></p>x",
    "<div><!-- </div> -->",
    '<div title="></div>">',
    "<div><script></div></script>",
    "<div><object></div>",
    "<li><dd>",
    "<ul><li>",
    "<table><td>",
    "<svg><input>",
    "<svg><style>",
    "<rt>",
    "<frameset><p>",
    "<select><div><x-y>",
    "<optgroup>",
]
SHALLOW = [
    ("", "<p>Text"),
    ("", "<p><font size=2>Text"),
    ("", "<b><p>Text</b></p>"),
    ("", "<font><p>Text</font>"),
    ("", "<b><i>Text</b></i>"),
    ("", "<div><span>Text</div>"),
    ("", "<a name=x>Text"),
    ("", "<br><img src=a><hr><input>"),
    ("", "<h2>Title</h3>"),
    ("", "<form><p>Text</form>"),
    ("", "<script>'<div>'</script><!-- <div> -->"),
    ("", "<svg><title>Icon</title><path d='M0'/></svg>"),
    ("<ul>", "<li><p><a href=a>Text"),
    ("<dl>", "<dt>Term<dd><p>Text"),
    ("<table>", "<tr><th>A<td><font><div>B"),
    ("<table>", "<tbody><tr><td>A"),
    ("<select>", "<optgroup><option>A<option>B"),
    ("<ruby>", "A<rp>(<rt>a<rp>)"),
    ("<svg>", "<path/><g><a><circle/></a></g>"),
]
NAMES = "a b font p div span li ul dd table tr td x-y svg desc option h1 form button object nobr"
PIECES = ["x", *(f"<{slash}{name}>" for name in NAMES.split() for slash in ("", "/"))]


def parsed_depth(html):
    level, depth = [LexborHTMLParser(html).root], 0
    while level := [child for node in level for child in node.iter()]:
        depth += 1
    return depth


@pytest.mark.parametrize("unit", DEEP)
def test_the_limit_holds_for_every_tag(unit):
    assert parsed_depth(unit * 200) > 100
    assert is_too_deep(unit.encode() * 80_000, 1000)


@pytest.mark.parametrize(("opening", "unit"), SHALLOW)
def test_omitted_and_misplaced_end_tags_are_no_depth(opening, unit):
    html = opening + unit * 200
    assert parsed_depth(html) < 20
    assert not is_too_deep(html.encode(), 20)


def test_the_limit_is_exact_in_any_encoding():
    for encoding in ("utf-8", "utf-16"):
        assert not is_too_deep(("<q>" * 1000).encode(encoding), 1000)
        assert is_too_deep(("<q>" * 1001).encode(encoding), 1000)


def test_formatting_that_every_paragraph_would_copy_is_refused():
    unclosed = "".join(f"<b id={number}>" for number in range(500))
    assert is_too_deep(f"<p>{unclosed}{'<p>x' * 80_000}".encode(), 1000)


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=5))
def test_what_passes_is_shallow_to_the_parser_too(pieces):
    html = "".join(pieces) * 150
    assert is_too_deep(html.encode(), 30) or parsed_depth(html) < 100
