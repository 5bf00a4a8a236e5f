import pytest

from quoth.indexing.conversation import in_conversation
from tests.support.sites import configure, index_site, page

SHOP = {
    "delivery.html": page(
        "Delivery", "<p>We deliver by bicycle across town. The charge is three pounds an order.</p>"
    ),
    "classes.html": page(
        "Classes", "<p>Our sourdough class runs monthly. The charge is eighty pounds a head.</p>"
    ),
    "dogs.html": page("Visiting", "<p>Dogs are welcome in the garden, and get a biscuit.</p>"),
    "mill.html": page(
        "A day at the mill", "<p>We saw the stones turn.</p><h2>Lunch</h2><p>Then we ate.</p>"
    ),
    "news.html": page("Letters", "<p>The latest mail arrives by post at nine.</p>"),
}
EARLIER = ["Is there a sourdough class?", "Do you deliver by bicycle across town?"]


@pytest.fixture(scope="module", params=[False, True], ids=["words", "meaning"])
def shop(request, tmp_path_factory):
    configure(folder := tmp_path_factory.mktemp("shop"), semantic=request.param)
    return index_site(folder, SHOP)


def first(index, text, earlier, cited=None):
    query = in_conversation(index, index.query(text), earlier, cited and index.page_at(cited))
    return index.page_of(index.search(query)[0]).path


def test_a_new_topic_borrows_no_words(shop):
    query = in_conversation(shop, shop.query("Can dogs come?"), EARLIER, None)
    assert not query.context and query.talk == "Can dogs come?"
    assert first(shop, "Can dogs come?", EARLIER, "delivery.html") == "dogs.html"


def test_the_last_question_decides_between_two_answers(shop):
    assert first(shop, "What is the charge?", EARLIER) == "delivery.html"
    assert first(shop, "What is the charge?", EARLIER[::-1]) == "classes.html"


@pytest.mark.parametrize("text", ["Tell me more", "Is it slow?", "and at weekends?"])
def test_a_question_that_points_back_keeps_the_topic(shop, text):
    assert first(shop, text, [*EARLIER, "ok, show me"]) == "delivery.html"


def test_a_follow_up_draws_on_the_page_last_cited(shop):
    for cited in ("delivery.html", "classes.html"):
        assert first(shop, "Is it dear?", ["What is the charge?"], cited) == cited


def test_the_post_that_an_answer_named_is_what_the_next_question_is_about(serve, footing):
    day = '<meta property="article:published_time" content="2026-05-04"><title>'
    server = serve(SHOP | {"mill.html": SHOP["mill.html"].replace("<title>", day)}, key=None)
    history = server.ask("What is the latest post?").end["history"]
    for text in ("What is it about?", "Tell me more"):
        answer = server.ask(text, history=history)
        assert answer.sources[0].startswith("/mill.html") and "stones turn" in answer.text
