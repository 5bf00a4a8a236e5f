import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from quoth.reading.tidiness import is_surely_within

ICON = "<svg><title>Icon</title><g><path d='m0'/></g></svg>"
NAMES = "a b font nobr p div span li ul dd table tr td caption x-y option select h1 form button"
LEAVES = ["x", "<br>", "<col>", "</body>", ICON, "<script></b></script>", "<!-- </p> -->"]
WELL_NESTED = st.recursive(
    st.sampled_from(LEAVES),
    lambda inner: st.builds(
        lambda name, children: f"<{name}>{''.join(children)}</{name}>",
        st.sampled_from(NAMES.split()),
        st.lists(inner, max_size=3),
    ),
    max_leaves=6,
)


def test_a_generated_page_needs_no_closer_look():
    head = "<!doctype html><html><head><title>a < b</title><script>'<div>'</script></head>"
    entry = f'<li><p><a href="a>b"><code>x</code></a><br>{ICON}</p></li>'
    assert is_surely_within(f"{head}<body><ul>{entry * 2000}</ul></body></html>", 1000)


@pytest.mark.parametrize(
    "html",
    [
        "<div>" * 1001 + "</div>" * 1001,
        "<table><td>" * 260 + "</td></table>" * 260,
        "<form><table><td><form></form></td></table></form>" * 1001,
        "<svg/><path/></svg>" * 1001,
        "<svg><style><div></style></svg>" * 1001,
        "<b id=1><b id=2><b id=3><b id=4><b id=5>x</b></b></b></b></b>",
    ],
    ids=["deep", "implied rows", "inner form", "closed svg", "style in svg", "formatting"],
)
def test_matching_end_tags_alone_prove_nothing(html):
    assert not is_surely_within(html, 1000)


@settings(max_examples=200)
@given(WELL_NESTED)
def test_what_passes_is_shallow_to_the_parser_too(unit):
    html = unit * 80
    too_deep = " > ".join(["*"] * 70)
    assert not is_surely_within(html, 67) or LexborHTMLParser(html).css_first(too_deep) is None
