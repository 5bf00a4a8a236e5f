import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quoth.errors import QuothError
from quoth.pages.analyser import Analyser, is_stop, split_words, term_of
from quoth.pages.mentions import symbols_in
from tests.support.sites import TEAPOT, index_site, open_index, page

PAGES = {
    "de": "Die Häuser werden mit einer Wärmepumpe geheizt, und das ist auch für die Stadt gut.",
    "pt": "As configurações não são lidas de um arquivo que o usuário tem em sua pasta, mas da rede.",
    "ru": "Настройки хранятся в домашнем каталоге пользователя.",
    "ar": "تُحفَظ الإعدادات في المجلد الرئيسي.",
    "ja": "東京から新幹線で行きます。猫もいます。",
    "zh": "服务器的默认端口是八千。",
    "th": "เซิร์ฟเวอร์ใช้พอร์ตเริ่มต้น",
    "ko": "서버는 기본포트를 사용합니다.",
    "snake": "Call <code>pot.read_leaves()</code> first.",
    "camel": "The BatchBrewRequest has no lid.",
    "cpp": "Bindings exist for C++ too.",
    "c": "It is written in C, mostly.",
    "with": "Use the <code>with</code> statement.",
    "cafe": "Visit the café in Zürich.",
}


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    # Every page claims to be English.
    pages = {f"{name}.html": page("§", f"<p>{text}</p>") for name, text in PAGES.items()}
    return index_site(tmp_path_factory.mktemp("search"), TEAPOT | pages)


def found(index, question):
    return [page.path for page in index.best_pages(index.search(index.query(question)), 5)]


@pytest.mark.parametrize(
    ("question", "name"),
    [
        ("Wie wird das Haus geheizt?", "de"),
        ("warmepumpen", "de"),
        ("usuarios", "pt"),
        ("Где настройка?", "ru"),
        ("أين تحفظ إعدادات", "ar"),
        ("新幹線はありますか", "ja"),
        ("猫", "ja"),
        ("默认端口是多少", "zh"),
        ("พอร์ตอะไร", "th"),
        ("기본포트는?", "ko"),
        ("read_leaves", "snake"),
        ("how do I read leaves", "snake"),
        ("batchbrewrequest", "camel"),
        ("brew requests", "camel"),
        ("c++", "cpp"),
        ("C", "c"),
        ("`with`", "with"),
        ("CAFE ZURICH", "cafe"),
        ("comercial licnece", "licence"),
        ("rotating logs", "guide/logs"),
    ],
)
def test_a_question_finds_its_page(index, question, name):
    assert found(index, question)[0] == f"{name}.html"


def test_the_text_outvotes_the_declared_language(index):
    assert [index.page_at(name).latin for name in ("pt", "de", "c")] == [
        "portuguese",
        "german",
        "english",
    ]


@pytest.mark.parametrize("noise", ["php:", '"', "text:(", "AND NOT", "* ? ~2 ^9", "[a TO", "\0"])
def test_a_question_is_never_query_syntax(index, noise):
    assert found(index, f"{noise} licence")[0] == "licence.html"


@given(st.text())
def test_any_text_can_be_searched(index, text):
    assert set(index.search(index.query(text))) <= set(range(len(index.sizes)))


@given(st.text("aZé1 ._-'+#`,(猫のж", max_size=30))
def test_pages_and_questions_get_the_same_terms(text):
    words = [word for word in split_words(text) if not is_stop(word, "english")]
    terms = [term_of(word, "english") for word in words]
    assert Analyser("english").terms(text).split() == terms + symbols_in(text)


@given(st.lists(st.text("aZéin1 \n\xff._-'`!=猫", max_size=20), min_size=1))
def test_texts_analysed_together_keep_their_own_terms(texts):
    terms, words = Analyser("english").analyse(texts)
    apart = [Analyser("english").analyse([text]) for text in texts]
    assert terms == [own for (own,), _ in apart]
    assert set(words.split()) == {word for _, own in apart for word in own.split()}


@pytest.mark.parametrize("address", ["/guide/ports", "guide/ports.html#x", "/guide/ports/?a=1"])
def test_a_page_is_known_by_any_spelling(index, address):
    assert index.page_at(address).title == "Ports"


def test_an_index_of_another_format_asks_for_a_rebuild(tmp_path):
    with closing(sqlite3.connect(index_site(tmp_path).folder / "site.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(QuothError, match="quoth build"):
        open_index(tmp_path)


def test_only_the_rarest_pairs_are_checked_when_all_would_cost_too_much(tmp_path, monkeypatch):
    pages = {f"{n}.html": page(f"P{n}", f"<p>Green tea number {n}.</p>") for n in range(9)}
    index = index_site(tmp_path, pages | {"a.html": page("A", "<p>Green tea kettle.</p>")})
    assert index.query("green tea kettle").pairs == [("tea", "kettl"), ("green", "tea")]
    monkeypatch.setattr("quoth.indexing.querying._MOST_PAIR_CHECKS", 5)
    assert index.query("green tea kettle").pairs == [("tea", "kettl")]
