"""The page at /ask/, which the build writes and the server fills."""

from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from quoth.labels import labels_for
from quoth.settings import Settings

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


def plain_frame(name: str, lang: str, ask_path: str) -> str:
    """The page for a site whose theme has none."""
    home = "../" * (ask_path.count("/") + 1)
    template = templates("quoth").get_template("ask_frame.html")
    return template.render(name=name, home=home, labels=labels_for(lang), slot=SLOT)


def offline_page(frame: str, lang: str, api_address: str, settings: Settings) -> str:
    """What a static host shows. With the API elsewhere, it has a form that leads there."""
    labels, template = labels_for(lang), templates("quoth").get_template("offline.html")
    # The build cannot know whether the server has a key, so it says the most that may happen.
    line = notice(labels, settings, has_key=True)
    return frame.replace(SLOT, SLOT + template.render(labels=labels, api=api_address, notice=line))


def notice(labels: dict[str, str], settings: Settings, *, has_key: bool) -> str:
    """Where questions go, and how long they are kept."""
    model = "to_claude" if settings.is_claude else "to_model"
    kept = labels["kept" if settings.question_log else "not_kept"].format(n=settings.log_days)
    return f"{labels[model if has_key else 'to_site']} {kept}"


def stylesheet() -> bytes:
    return (files("quoth") / "templates" / STYLESHEET).read_bytes()
