"""The page at /ask/, which the build writes and the server fills."""

from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from quoth.labels import labels_for

# Stands where the server puts the form, and tells Quoth's page from one of the site's own.
SLOT = "<!--quoth-->"
STYLESHEET = "ask.css"


@cache
def templates(package: str) -> Environment:
    return Environment(
        loader=PackageLoader(package),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )


def plain_shell(name: str, lang: str, ask_path: str) -> str:
    """The page for a site whose theme has none."""
    home = "../" * (ask_path.count("/") + 1)
    template = templates("quoth").get_template("shell.html")
    return template.render(name=name, home=home, labels=labels_for(lang), slot=SLOT)


def offline_page(shell: str, lang: str, api_address: str) -> str:
    """What a static host shows. With the API elsewhere, it has a form that leads there."""
    template = templates("quoth").get_template("offline.html")
    return shell.replace(SLOT, SLOT + template.render(labels=labels_for(lang), api=api_address))


def stylesheet() -> bytes:
    return (files("quoth") / "templates" / STYLESHEET).read_bytes()
