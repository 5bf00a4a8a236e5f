import pytest
from playwright.sync_api import expect

from tests.support.sites import page

FILLER = "".join(f'<p style="height: 200px">Filler number {n}.</p>' for n in range(12))
BODY = f"""{FILLER}<h2 id="setup">Setup</h2>
    <ul role="tablist"><li role="tab">Linux<li role="tab">Windows</ul>
    <div><div role="tabpanel"><p>The daemon starts at boot.</p></div>
    <div role="tabpanel" hidden><h3 id="in">Printing</h3><p>Close the spooler first.</p></div></div>
    <p>Reboot afterwards.</p>{FILLER}<h2>Questions</h2>
    <h3><button id="dogs" aria-controls="a">Can I bring my dog?</button></h3>
    <div id="a" hidden><p>Yes, on the lower deck.</p></div>{FILLER}"""


@pytest.mark.parametrize(
    ("question", "target"),
    [
        ("When do I close the spooler?", "Setup"),
        ("Can I bring my dog?", "Can I bring my dog?"),
        ("When does the daemon start?", "The daemon starts at boot."),
        ("Do I reboot afterwards?", "Reboot afterwards."),
    ],
)
def test_a_citation_lands_on_its_sentence_or_else_its_section(serve, visit, question, target):
    server = serve({"index.html": page("Guide", BODY)}, key=None)
    landed = visit(server.url + server.ask(question).citations[0]["url"]).page.locator(":target")
    expect(landed).to_have_text(target)
    expect(landed).to_be_in_viewport()
