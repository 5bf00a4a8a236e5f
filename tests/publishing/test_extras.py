import pytest
from llms_txt import parse_llms_file

from tests.support.sites import TEAPOT, configure, index_site, page


def test_llms_files_have_the_indexed_pages_and_no_others(tmp_path):
    configure(tmp_path, site_url="https://example.org/docs")
    pages = TEAPOT | {"drafts/a.html": page("Plan", "<p>Secret.</p>")}
    index_site(tmp_path, pages | {"b.html": page("a[0] *b*", "<p>Odd.</p>")}, add_button=True)
    summary = (tmp_path / "site/llms.txt").read_text()
    full = (tmp_path / "site/llms-full.txt").read_text()
    assert summary.startswith("# Teapot\n\n> Teapot is a small web server for static files.\n")
    assert "- [a&#91;0&#93; \\*b\\*](https://example.org/docs/b.html): Odd.\n" in summary
    assert "| Gopher | 5 seconds |" in full and "Secret" not in summary + full


def test_the_sites_own_file_stays_and_each_can_be_turned_off(tmp_path):
    index_site(tmp_path, TEAPOT | {"llms.txt": "Mine"}, add_button=True)
    assert (tmp_path / "site/llms-full.txt").exists()
    configure(tmp_path, llms_txt=False, llms_full_txt=False)
    index_site(tmp_path, add_button=True)
    assert (tmp_path / "site/llms.txt").read_text() == "Mine"
    assert not (tmp_path / "site/llms-full.txt").exists()


def test_a_deleted_page_leaves_llms_txt_even_without_add_button(tmp_path):
    index_site(tmp_path, add_button=True)
    (tmp_path / "site/licence.html").unlink()
    index_site(tmp_path, {})
    assert "commercial" not in (tmp_path / "site/llms-full.txt").read_text()


def test_a_fragment_gets_no_button(tmp_path):
    menu = '<a href="install.html">Install</a>'
    index_site(tmp_path, TEAPOT | {"menu.html": menu}, add_button=True)
    assert (tmp_path / "site/menu.html").read_text() == menu


@pytest.mark.parametrize("front", [{}, TEAPOT])
def test_the_formats_reference_parser_reads_llms_txt(tmp_path, front):
    pages = front | {
        "a (1).html": page("list[0] (first)", "<p>## Not a heading.</p>"),
        "b.html": page("]", "<pre>code only</pre>"),
    }
    index = index_site(tmp_path, pages, add_button=True)
    parsed = parse_llms_file((tmp_path / "site/llms.txt").read_text())
    assert list(parsed.sections) == ["Pages"]
    found = [index.page_at(link.url).path for link in parsed.sections.Pages]
    assert sorted(found) == sorted(pages)
    assert parsed.summary == ("Teapot is a small web server for static files." if front else None)


@pytest.mark.parametrize(("added", "replaced"), [("", True), ("My own line.\n", False)])
def test_files_that_version_0_1_wrote_are_replaced(tmp_path, added, replaced):
    old = (
        "# Old\n\n## Pages\n\n- [Gone](/gone.html)\n"
        "\n<!-- Written by Quoth. A file of your own with this name is left alone. -->\n"
    )
    names = ("llms.txt", "llms-full.txt")
    index_site(tmp_path, TEAPOT | dict.fromkeys(names, old + added), add_button=True)
    for name in names:
        assert ("Gone" not in (tmp_path / "site" / name).read_text()) is replaced
