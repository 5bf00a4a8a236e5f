"""Finding the log: a server writes it where it runs, which is seldom where the site is built."""

import shlex
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from redis import RedisError

from quoth.errors import QuothError
from quoth.home import CURRENT, Home
from quoth.log.stores import DAY_S, open_log, place_of

_SYSTEMD = (
    "The systemd unit keeps its log in /var/lib/quoth. On that server, run `sudo -u quoth "
    "QUOTH_STATE_DIR=/var/lib/quoth HF_HOME=/var/lib/quoth/models /opt/quoth/bin/quoth report "
    "/srv/quoth`, or for a hosted site end it with /var/lib/quoth. If the server has "
    "QUOTH_REDIS_URL, set that too."
)


def find_log(home: Home, now: float, *, is_named: bool) -> tuple[Home, list[str]]:
    """The home to report on, and what to say of other places. A named home is never left."""
    published = None if is_named else _published(home)
    has_own = _has_questions(home, now)
    if published and _has_questions(published, now):
        if not (has_own and _has_index(home)):
            return published, []
        if place_of(published) == place_of(home):
            return home, []
        command = f"quoth report {shlex.quote(str(published.folder))}"
        return home, [f"The published site has a log of its own. To read it, run `{command}`."]
    if has_own:
        return home, []
    places = dict.fromkeys(place_of(each) for each in (home, published) if each)
    notices = [f"Found no questions in {' or '.join(places)}."]
    if not home.settings.question_log:
        notices.append("The log is off. To turn it on, set question_log = true.")
    notices += ["For a published site, run `quoth report DEST` on its server.", _SYSTEMD]
    chosen = published if published and not _has_index(home) else home
    try:
        chosen.current_index()
    except QuothError as error:
        raise QuothError(" ".join([str(error), *notices])) from None
    return chosen, notices


def _published(home: Home) -> Home | None:
    # A remote destination is no folder here, and a local one may be another user's.
    with suppress(QuothError, OSError, RuntimeError):
        folder = home.folder / Path(home.settings.publish_to).expanduser()
        if (folder / CURRENT).is_symlink():
            return Home.open(folder)
    return None


def _has_index(home: Home) -> bool:
    with suppress(QuothError):
        return bool(home.current_index())
    return False


def _has_questions(home: Home, now: float) -> bool:
    """A log that cannot be read may have some. Reading it says what is wrong."""
    with suppress(QuothError, OSError, sqlite3.Error, RedisError), closing(open_log(home)) as log:
        return any(log.since(now - home.settings.log_days * DAY_S))
    return True
