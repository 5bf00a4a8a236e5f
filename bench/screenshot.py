"""The README's screenshot: the manual, answering with quotes, after a click on a citation."""

from contextlib import closing

from playwright.sync_api import sync_playwright

from bench.sites import HERE
from tests.support.browser import Visitor, launch
from tests.support.servers import ProcessServer

# Blank, so that neither the environment nor a .env file supplies a key.
NO_KEY = {"ANTHROPIC_API_KEY": " ", "QUOTH_QUESTION_LOG": "false"}

with closing(ProcessServer(HERE.parent, env=NO_KEY)) as server, sync_playwright() as playwright:
    visitor = Visitor(launch(playwright).new_page(viewport={"width": 1360, "height": 760}))
    visitor.page.goto(f"{server.url}/costs/")
    visitor.open().ask("What happens when the budget runs out?")
    visitor.answer.locator(".cite").first.click()
    visitor.page.wait_for_selector("main :target")
    visitor.input.click()
    visitor.page.screenshot(path=HERE.parent / "screenshot.png")
