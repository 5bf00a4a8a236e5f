"""The `quoth` command. Each subcommand imports what it needs, so that none waits for another's."""

import atexit
import gc
import io
import json
import logging
import signal
import sys
import time
from contextlib import ExitStack, suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import click

from quoth.collector import collect_seldom
from quoth.errors import QuothError
from quoth.home import Home
from quoth.publishing.repository import warn_of_unignored_keys
from quoth.settings import load_credentials, unknown_variables
from quoth.terminal import inert, one_line, start_logging

if TYPE_CHECKING:
    from quoth.reading.survey import Survey


class _FolderOrAddress(click.Path):
    """Gives a Path, or an address as a string."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        is_address = str(value).lower().startswith(("http://", "https://"))
        return value if is_address else super().convert(value, param, ctx)


FOLDER_OR_URL = _FolderOrAddress(exists=True, file_okay=False, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)
PORT = click.IntRange(0, 65535)
PERCENT = click.FloatRange(0, 100)
TO_HELP = "A folder, or user@host:folder. Default: the publish_to setting."
# Skips that the owner would not expect, and so should not have to ask about.
_SURPRISES = ("larger than", "nested more", "unreadable", "file name")

logger = logging.getLogger("quoth")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="quoth")
def quoth() -> None:
    """Cited answers from a static site's own pages. Run it in the site's folder."""


@quoth.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def init(folder: Path) -> None:
    """Start a new site. Overwrites nothing."""
    from quoth.publishing.scaffold import init_site

    _say(f"{init_site(folder)}. Next: cd {folder} && quoth build && quoth serve")


@quoth.command()
def build() -> None:
    """Build the Pelican site and index it."""
    from quoth.publishing.pelican.build import build as build_site

    started = _start_work()
    built, summary = build_site(_home())
    _report_build(built.survey, summary, started)


@quoth.command()
@click.argument("site", metavar="HTML_DIR|URL", type=FOLDER_OR_URL)
@click.option("--add-button", is_flag=True, help="Add the Ask button to every page.")
@click.option("--list", "listing", is_flag=True, help="Show each file, and why if it is skipped.")
def index(site: Path | str, add_button: bool, listing: bool) -> None:
    """Index any generator's output, or a site that is hosted elsewhere."""
    started, home = _start_work(), _home()
    if isinstance(site, str):
        from quoth.hosted.refresh import index_hosted

        if add_button:
            raise click.UsageError(
                "Paste what `quoth button` prints into a hosted site's template."
            )
        reading, summary = index_hosted(home, site)
        survey = reading.survey
        if listing:
            _list(survey)
    else:
        from quoth.publishing.finish import finish_folder, go_live
        from quoth.reading.survey import survey_folder

        survey = survey_folder(site, home)
        if listing:
            _list(survey)
        built = finish_folder(home, site, survey, add_button=add_button)
        summary = go_live(home, built, site)
    if listing and home.settings.other_sites:
        _list_other_sites(home)
    _report_build(survey, summary[0].upper() + summary[1:], started)


@quoth.command()
@click.option("--lang", metavar="CODE", default="", help="The language of the pages, such as de.")
def button(lang: str) -> None:
    """Print the HTML that puts the Ask button into any site's template."""
    from quoth.publishing.snippet import snippet_for

    click.echo(snippet_for(_home(), lang.strip()))


@quoth.command()
@click.argument("dest", metavar="[DEST|URL]", required=False, type=FOLDER_OR_URL)
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", default=8000, envvar="PORT", type=PORT, help="Default: $PORT, or 8000.")
@click.option("--workers", default=1, show_default=True, type=click.IntRange(1))
@click.option("--watch", is_flag=True, help="Build first, and again on each save.")
def serve(dest: Path | str | None, host: str, port: int, workers: int, watch: bool) -> None:
    """Serve the site last built or DEST's live release, or follow the site at URL."""
    from quoth.web.server import serve as run_server

    if watch and dest:
        raise click.UsageError("DEST and URL follow each change by themselves. Leave out --watch.")
    home = _home(dest if isinstance(dest, Path) else None)
    with ExitStack() as stack:
        if watch:
            from quoth.publishing.pelican.watch import rebuilding

            stack.enter_context(rebuilding(home, main))
        elif isinstance(dest, Path):
            _warn_of_key_left_behind(home)
        follow = dest if isinstance(dest, str) else ""
        run_server(home, host, port, workers, follow=follow, is_preview=watch)


@quoth.command()
@click.option("--to", metavar="DEST", help=TO_HELP)
@click.option("--from", "source", metavar="HTML_DIR", type=FOLDER, help="Built HTML to publish.")
def publish(to: str | None, source: Path | None) -> None:
    """Make a production build, and release it atomically."""
    from quoth.publishing.releases import publish as publish_site

    started, home = _start_work(), _home()
    built, summary = publish_site(home, to or home.settings.publish_to, source)
    _report_build(built.survey, summary, started)


@quoth.command()
@click.option("--to", metavar="DEST", help=TO_HELP)
def rollback(to: str | None) -> None:
    """Return to the release before the live one."""
    from quoth.publishing.releases import rollback as roll_back

    home = _home()
    _say(f"{roll_back(home, to or home.settings.publish_to)}.")


@quoth.command()
@click.argument("question")
@click.argument("dest", required=False, type=FOLDER)
@click.option("--page", metavar="PATH", help="The page that it is asked from.")
@click.option("--explain", is_flag=True, help="Show what the model would get, and call none.")
@json_option
def ask(question: str, dest: Path | None, page: str | None, explain: bool, as_json: bool) -> None:
    """Answer a question in the terminal."""
    import asyncio

    from quoth.answering.question import LONGEST_QUESTION, Question
    from quoth.rendering.console import ask as ask_in_terminal

    try:
        path = page and urlsplit(page)._replace(scheme="", netloc="").geturl()
        asked = Question(question=question, page=path)
    except ValueError:
        raise QuothError(f"Ask a question of 1 to {LONGEST_QUESTION:,} characters.") from None
    logger.setLevel(logging.WARNING)
    home = _home(dest)
    if explain:
        from quoth.rendering import explanation

        _say(asyncio.run(explanation.explain(home, asked, as_json=as_json)))
        return
    _warn_of_key_left_behind(home)
    asyncio.run(ask_in_terminal(home, asked, as_json=as_json))


@quoth.command()
@click.argument("target", metavar="[DEST or URL]", required=False, type=FOLDER_OR_URL)
@json_option
def check(target: Path | str | None, as_json: bool) -> None:
    """Try the set-up here, in DEST or at a server's URL, and list every fault."""
    import asyncio

    if isinstance(target, str):
        from quoth.checking.server import check_server

        findings = asyncio.run(check_server(target))
    else:
        from quoth.checking.folder import check_folder

        folder = target or Path.cwd()
        findings = asyncio.run(check_folder(folder))
        with suppress(QuothError, OSError):  # It is among the findings.
            warn_of_unignored_keys(folder)
            _warn_of_key_left_behind(Home.open(folder))
    _say(findings.as_json() if as_json else findings.as_text())
    if findings.faults:
        sys.exit(1)


@quoth.command("eval")
@click.argument(
    "file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@json_option
@click.option("--model", "use_model", is_flag=True, help="Ask the model, inside the day's cap.")
@click.option("--min-hit5", type=PERCENT, help="Fail under this hit@5.")
@click.option("--min-mrr", type=PERCENT, help="Fail under this MRR@10.")
@click.option("--min-sent", type=PERCENT, help="Fail under this share sent.")
@click.option("--min-found", type=PERCENT, help="Fail under this share with a right quote.")
@click.option("--min-right", type=PERCENT, help="Fail under this share of right first quotes.")
@click.option("--min-answered", type=PERCENT, help="Fail under this share right and sure.")
@click.option("--max-misled", type=PERCENT, help="Fail over this share wrong and sure.")
@click.option("--max-junk", type=PERCENT, help="Fail over this share quoted with no answer.")
def evaluate(file: Path | None, as_json: bool, use_model: bool, **bounds: float | None) -> None:
    """Score answers and retrieval, in percent, on JSON Lines of questions, or else on the pins."""
    import asyncio

    from quoth.insights import evaluation
    from quoth.insights.cases import pinned_cases, read_cases
    from quoth.insights.stores import open_stores

    home = _home()
    if file:
        cases = read_cases(file)
    else:
        with open_stores(home, time.time()) as stores:
            cases = pinned_cases(stores)
    if not cases:
        raise click.UsageError("Name a FILE of questions, or add [[pinned]] to quoth.toml.")
    results = asyncio.run(evaluation.evaluate(home, cases, use_model=use_model))
    scores = evaluation.score(results)
    _say(json.dumps(asdict(scores), indent=2) if as_json else evaluation.describe(scores))
    evaluation.check(scores, bounds)


@quoth.command()
@click.argument("dest", required=False, type=FOLDER)
@json_option
@click.option(
    "--html", "html_file", metavar="FILE", type=NEW_FILE, help="Write a page with charts."
)
@click.option("--csv", "csv_file", metavar="FILE", type=NEW_FILE, help="Write a row per question.")
@click.option("--eval", "eval_file", metavar="FILE", type=NEW_FILE, help="Write pins and up votes.")
def report(
    dest: Path | None,
    as_json: bool,
    html_file: Path | None,
    csv_file: Path | None,
    eval_file: Path | None,
) -> None:
    """What visitors asked, what is still open, and what it cost."""
    import asyncio

    from quoth.insights.command import Wanted, write_report
    from quoth.insights.whereabouts import find_log

    wanted, now = Wanted(as_json, html_file, csv_file, eval_file), time.time()
    home, notices = find_log(_home(dest), now, is_named=dest is not None)
    if wanted.files:
        from quoth.insights.exposure import check_exports

        is_here = home.folder == Path.cwd().resolve()
        check_exports(wanted.files, [home] if is_here else [home, Home.open(Path.cwd())])
    _say(asyncio.run(write_report(home, notices, wanted, now)))


def main(arguments: list[str] | None = None) -> None:
    start_logging()
    # Python would search all that is left for cycles several times, just before it all goes.
    atexit.register(gc.freeze)
    collect_seldom()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every terminal has every character.
    try:
        quoth(arguments, prog_name="quoth")
    except QuothError as error:
        sys.exit(f"Error: {inert(str(error))}")
    except OSError as error:
        place = f" {error.filename}" if error.filename else " a file"
        cause = error.strerror or error
        sys.exit(inert(f"Error: cannot use{place}: {cause}. Check its path, rights and disk."))


def _home(folder: Path | None = None) -> Home:
    home = Home.open(folder or Path.cwd())
    for name in unknown_variables():
        logger.warning("%s is not a setting, and is ignored. Check its spelling.", name)
    warn_of_unignored_keys(home.folder)
    return home


def _warn_of_key_left_behind(home: Home) -> None:
    """A destination spends only a key that it was given, not the site's."""
    if load_credentials(home.folder).api_key or not load_credentials(Path.cwd()).api_key:
        return
    logger.warning(
        "Answers are quotes, because the key in ./.env is not used for %s. "
        "Put ANTHROPIC_API_KEY in its own .env, or in the environment.",
        home.folder,
    )


def _say(text: str) -> None:
    click.echo(inert(text))


def _list(survey: "Survey") -> None:
    from quoth.editions.finding import describe

    _list_files({document.path: "" for document in survey.documents} | survey.skipped)
    for line in describe(survey.documents):
        _say(one_line(line))


def _list_other_sites(home: Home) -> None:
    from quoth.indexing.store import Store
    from quoth.pages.urls import is_elsewhere

    store = Store(home.current_index())
    reasons = {page.path: "" for page in store.pages} | store.skipped()
    _list_files({path: reason for path, reason in reasons.items() if is_elsewhere(path)})


def _list_files(reasons: dict[str, str]) -> None:
    for path, reason in sorted(reasons.items()):
        _say(one_line(f"skipped {path}: {reason}" if reason else f"indexed {path}"))


def _start_work() -> float:
    """The time now. From here on, SIGTERM lets temporary folders be cleaned up."""
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    return time.monotonic()


def _report_build(survey: "Survey", summary: str, started: float) -> None:
    for path, reason in survey.skipped.items():
        if reason.startswith(_SURPRISES):
            logger.warning("Skipped %s: %s.", one_line(path), reason)
    _say(f"{summary}, in {time.monotonic() - started:.1f} s.")
