from hypothesis import given
from hypothesis import strategies as st

from quoth.reading.tree import Tree, select, with_classes

ATTRIBUTES = ["", "class='a B'", "CLASS=f&#97;q-1", "id=Top", "hidden", "href='MAILTO:a.b'"]
TAGS = st.builds(
    "<{} {}>".format, st.sampled_from(["p", "A", "td", "table"]), st.sampled_from(ATTRIBUTES)
)
SELECTORS = [
    "tbody", "p.a", ".b", ".B > a", "#top", "[hidden]", "[class*=faq] a", "p:empty",
    "a[href^='mailto:' i]", '[href$="a.b"]', "p:not([id], .c)", "a:not(.a) + p", "time",
]  # fmt: skip


@given(
    st.sampled_from(["", "<!doctype html>"]), st.lists(TAGS), st.sets(st.sampled_from(SELECTORS))
)
def test_select_finds_what_css_finds(doctype, tags, chosen):
    tree, selectors = Tree(doctype + "".join(tags)), ", ".join(["nav", *sorted(chosen)])
    found = [node.mem_id for node in select(tree.body, selectors)]
    assert found == [node.mem_id for node in tree.body.css(selectors)]


def test_selectors_for_what_a_page_lacks_are_not_run():
    tree = Tree("<p class=note><a href=a.html>")
    assert tree.possible("time, p.note, .post a, a[rel], a[href^='tel:'], a[href]") == (
        "p.note, a[href]"
    )


def test_a_class_is_found_in_any_case():
    tree = Tree("<!doctype html><p class='x TOC'>a<p class=toc>b<p class=stock>c")
    assert [node.text() for node in with_classes(tree.body, frozenset({"toc"}))] == ["a", "b"]
