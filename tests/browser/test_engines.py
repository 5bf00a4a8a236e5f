"""The main path in the two engines that the other browser tests leave out."""

import threading

import pytest

from tests.support.engines import ENTER, Firefox, WebKit
from tests.support.fake_claude import Text, says
from tests.support.servers import program

QUESTION = "What is the default port?"
AT_THE_SOURCE = 'return location.pathname == "/guide/ports.html" && location.hash'


@pytest.fixture(params=[Firefox, WebKit])
def launch(request, keep, tmp_path_factory):
    engine = request.param
    for name in engine.programs:
        program(name)
    return lambda script: keep(engine(tmp_path_factory.mktemp("profile"), script))


def test_an_answer_streams_and_its_citation_opens_the_source(launch, serve, claude):
    rest = threading.Event()
    claude.will(says(Text(["It listens on a port.\n\n", rest, "That is 4180."], [(0, 0, 1)])))
    tab = launch(script=True)
    tab.go(serve().url + "/install.html")
    tab.click("a[data-quoth]")
    tab.type("dialog textarea", QUESTION + ENTER)
    try:
        tab.find("dialog article .answer", "It listens")
    finally:
        rest.set()
    tab.find("dialog article .actions")
    tab.click("dialog .answer a.cite")
    assert tab.wait(AT_THE_SOURCE).startswith("#default")
    assert tab.find("dialog article .answer", "That is 4180.")


def test_with_no_script_the_form_answers_and_cites(launch, serve):
    tab = launch(script=False)
    tab.go(serve().url + "/install.html")
    tab.click("a[data-quoth]")
    tab.type("#quoth-question", QUESTION)
    tab.click(".quoth-form button")
    tab.find("main", "4180")
    tab.wait('return document.readyState == "complete"')
    tab.click("a.cite")
    assert tab.wait(AT_THE_SOURCE).startswith("#default")
