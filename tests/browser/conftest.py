import pytest
from playwright.sync_api import Error, expect, sync_playwright

from tests.support.browser import Visitor, launch
from tests.support.servers import ThreadServer, missing
from tests.support.sites import ROOT, run, write

expect.set_options(timeout=15_000)


# Playwright leaves an event loop running, which other folders' tests must not meet.
@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        try:
            chromium = launch(playwright)
        except Error:
            missing("chromium")
        yield chromium
        chromium.close()


@pytest.fixture
def visit(browser, keep):
    """Opens an address in a fresh profile. No page may throw."""
    visitors = []

    def visit(url, size=(1280, 800), **options):
        viewport = {"width": size[0], "height": size[1]}
        visitors.append(Visitor(keep(browser.new_context(viewport=viewport, **options)).new_page()))
        visitors[-1].page.goto(url)
        return visitors[-1]

    yield visit
    assert [error for visitor in visitors for error in visitor.errors] == []


@pytest.fixture(scope="session")
def manual_folder(tmp_path_factory):
    """Quoth's own manual, built with its theme."""
    paths = f"PATH = {str(ROOT / 'content')!r}\nTHEME = {str(ROOT / 'theme')!r}\n"
    folder = tmp_path_factory.mktemp("manual")
    write(folder, {"pelicanconf.py": (ROOT / "pelicanconf.py").read_text() + paths})
    run(folder, "build")
    return write(folder, {"quoth.toml": "visitor_burst = 1000"})


@pytest.fixture
def manual(manual_folder, keep):
    return keep(ThreadServer(manual_folder))
