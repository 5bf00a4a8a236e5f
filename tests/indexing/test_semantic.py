import sqlite3
from contextlib import closing

import pytest

from quoth.indexing.search import Index
from tests.support.sites import TEAPOT, index_site, page

numpy = pytest.importorskip("numpy", reason="needs the semantic extra")
pytest.importorskip("fastembed", reason="needs the semantic extra")

RUSSIAN = {
    "a.html": page("Чай", "<p>Зелёный чай заваривают три минуты.</p>", lang="en"),
    "b.html": page("Кофе", "<p>Кофе варят пять минут, а чай нет.</p>", lang="en"),
}


@pytest.fixture(autouse=True)
def semantic_on(monkeypatch):
    monkeypatch.delenv("QUOTH_SEMANTIC")


def test_a_question_in_other_words_finds_its_page(tmp_path):
    index = index_site(tmp_path)
    query = index.query("Does it cost money?")
    assert Index(index.folder, semantic=False).search(query) == []
    assert index.page_of(index.search(query)[0]).title == "Licence"


def test_a_rebuild_embeds_only_what_changed(tmp_path):
    index_site(tmp_path)
    planted = numpy.ones(384, "float16").tobytes()
    with closing(sqlite3.connect(tmp_path / ".quoth/vectors.sqlite")) as db, db:
        db.execute("UPDATE vectors SET vector = ?", (planted,))
    index = index_site(tmp_path, {"licence.html": page("Licence", "<p>It costs a pound.</p>")})
    rows = numpy.load(index.folder / "vectors.npy")
    fresh = [at for at, row in enumerate(rows) if row.tobytes() != planted]
    assert fresh == [index.page_at("licence.html").first]


def test_a_language_that_the_model_does_not_know_ranks_as_without_it(tmp_path):
    index = index_site(tmp_path, TEAPOT | RUSSIAN)
    query = index.query("Сколько минут заваривать чай?")
    assert index.search(query) == Index(index.folder, semantic=False).search(query) != []
    assert not numpy.load(index.folder / "vectors.npy")[index.page_at("a.html").first].any()
