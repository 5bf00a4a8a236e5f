import pytest

from quoth.publishing.pelican.front_matter import header, meant_as_draft
from quoth.publishing.pelican.outline import outline
from tests.support.sites import write


@pytest.mark.parametrize(
    ("source", "draft"),
    [
        ("---\ntitle: A\ntags:\n  - a\nstatus: draft\n---\nText.", True),
        ("\ufeff---\r\ntitle: A\r\n\r\nDraft: 'True' # soon\r\n---\r\n", True),
        ("Title: A\n\nStatus: Draft\n\nText.", True),
        ("Title: A\n    Status: draft\n\nText.", True),
        ("A title\n#######\n\n:date: 2026-01-01\n\n\n:status:draft\n", True),
        ("---\ntitle: A\npublished: false\n---\nText.", True),
        ("Title: A\nPublished: No\n\nText.", True),
        ("Title: A\nPublished: true\n\nText.", False),
        ("Title: A\n\nSet this line.\n\nStatus: draft\n", False),
        ("Title: A\n\n```\nStatus: draft\n```", False),
        ("Title: A\n\n    Status: draft\n", False),
        ("Title: A\nStatus: published\n\nStatus: Draft\n", False),
        ("Title: A\n\n## Proposal\n\nStatus: Draft\n", False),
        ("Title: A\nDraft: false\n\nStatus: drafting the bill", False),
    ],
)
def test_a_draft_is_known_by_its_header_not_by_its_subject(tmp_path, source, draft):
    assert meant_as_draft({}, header(write(tmp_path, {"a": source}) / "a")) is draft


def test_every_heading_gets_an_id_of_its_own():
    html = (
        '<h2>Thé &amp; <b>cake</b></h2><h2>Thé cake</h2><h3 id="x">お茶</h3><h2>お茶</h2><h2>?</h2>'
    )
    result = outline(html + "<!-- <h2>no</h2> --><h2>Main</h2>")
    ids = ["the-cake", "the-cake-2", "x", "お茶", "section", "main-2"]
    assert [heading.id for heading in result.headings] == ids
    assert all(result.html.count(f'id="{name}"') == 1 for name in ids)
