import threading

from selectolax.lexbor import LexborHTMLParser

from tests.support.fake_claude import CUT, Text, says
from tests.support.servers import read_until

HOSTILE = '</textarea><script>alert(1)</script>"><img src=x>'


def submit(server, **fields):
    response = server.http.post("/ask/", data={"question": "What is the default port?"} | fields)
    return response, LexborHTMLParser(response.text)


def hidden(page):
    return {node.attrs["name"]: node.attrs["value"] for node in page.css(".quoth-form input")}


def test_the_answer_streams_inside_one_paragraph(serve, claude):
    gate = threading.Event()
    claude.will(says(Text(["It is ", "forty", gate, "-one."], [(0, 1, 2)])))
    with serve().http.stream("POST", "/ask/", data={"question": "default port"}) as response:
        chunks = response.iter_text()
        html = read_until(chunks, "It is forty")
        gate.set()
        page = LexborHTMLParser(html + "".join(chunks))
    assert page.css_first("p:has(.cite)").text() == "It is forty-one.1"
    assert page.css_first(".quoth-sources q").text() == "The default port is 4180."


def test_a_follow_up_carries_the_conversation(serve, claude):
    server = serve()
    _, second = submit(server, **hidden(submit(server)[1]), question="And on\r\nWindows?")
    assert [m["role"] for m in claude.requests[1]["messages"]] == ["user", "assistant", "user"]
    assert "What is the default port?" in second.css_first("details").text()


def test_q_only_fills_the_form_and_text_stays_text(serve, claude):
    server = serve()
    form = LexborHTMLParser(server.http.get("/ask/", params={"q": HOSTILE, "page": HOSTILE}).text)
    assert (form.css_first("textarea").text(), claude.requests) == (HOSTILE, [])
    claude.will(says(HOSTILE))
    _, answer = submit(server, question=HOSTILE, page=HOSTILE, lang=HOSTILE[:30])
    _, later = submit(server, **hidden(answer))
    assert [page.css("script, img") for page in (form, answer, later)] == [[], [], []]


def test_a_refusal_has_its_status_and_keeps_the_question(serve, clock):
    server = serve(visitor_burst=1)
    fields = hidden(submit(server)[1])
    response, page = submit(server, **fields, question="Mine")
    assert (response.status_code, response.headers["retry-after"]) == (429, "10")
    assert "10 s" in page.text() and hidden(page) == fields
    assert page.css("details") == []
    clock.now += 2 * 86400
    response, page = submit(server, **fields, question="Mine")
    assert (response.status_code, hidden(page)) == (400, {})
    assert page.css_first("#quoth-question").text() == "Mine"


def test_a_broken_answer_keeps_its_text_and_offers_the_question_again(serve, claude):
    claude.will(says(Text(["Half **way", CUT])))
    _, page = submit(serve())
    assert "Half" in page.text() and "went wrong" in page.css_first(".quoth-flag").text()
    assert page.css_first("#quoth-question").text() == "What is the default port?"


def test_no_answer_is_labelled_with_the_contact_link(serve, claude):
    claude.will(says("The site does not say."))
    _, page = submit(serve(contact_url="mailto:help@example.org"), lang="fr")
    assert "Absent de ce site" in page.css_first(".quoth-flag").text()
    assert page.css_first(".quoth-flag a").attrs["href"] == "mailto:help@example.org"


def test_the_notice_says_where_questions_go_and_for_how_long(serve):
    assert "Claude. Kept here for 7 days." in serve(log_days=7).http.get("/ask/").text
    unlogged = serve(key=None, question_log=False).http.get("/ask/").text
    assert "server. They are not kept here." in unlogged


def test_a_site_under_a_path_on_another_host_is_linked_there(serve):
    site = "https://me.example/repo"
    server = serve(
        key=None, api_url="https://ask.example", allowed_origins=[site], contact_url="/c"
    )
    page = server.http.post("/repo/ask/", data={"question": "Can logs rotate to Kubernetes?"}).text
    assert f'href="{site}/guide/logs.html#' in page and 'href="https://me.example/repo/c"' in page
