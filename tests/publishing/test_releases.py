import json
import os
import resource
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from quoth.errors import QuothError
from quoth.home import CONTENT_SETTINGS, SETTINGS_STAMP, Home
from quoth.publishing.destinations import TURN, Link, Local, Remote
from quoth.publishing.releases import KEPT_RELEASES, publish, rollback
from quoth.settings import Settings
from tests.support.fake_claude import Text, says
from tests.support.servers import ProcessServer, ThreadServer, program, read_until, until
from tests.support.sites import PELICANCONF, TEAPOT, configure, page, post, run, snapshot, write


def edition(folder, number):
    text = f"<p>The default port is 4180 in edition {number}.</p>"
    write(folder / "site", TEAPOT | {"guide/ports.html": page("Ports", text), "a [1]*.txt": "x"})


def release(folder, number, to="deployed"):
    edition(folder, number)
    publish(Home.open(folder), to, folder / "site")


def live(dest):
    return (dest / "current/site/guide/ports.html").read_text().partition("edition ")[2][0]


def fake_ssh(folder, monkeypatch, command):
    """Runs rsync's other end right here, after whatever a test puts in the file `login`."""
    program("rsync")
    script = f"#!/bin/sh\nshift 3\n. {folder}/login\n{command}\n"
    shell = write(folder, {"rsh": script, "login": ""}) / "rsh"
    shell.chmod(0o755)
    monkeypatch.setenv("RSYNC_RSH", str(shell))


def restricted(folder):
    folder.mkdir(exist_ok=True)
    return f'SSH_ORIGINAL_COMMAND="$*" exec {program("rrsync")} {folder}'


@pytest.fixture(params=["local", "rsync", "rrsync"])
def to(request, tmp_path, monkeypatch):
    """The same folder, named in each way."""
    if request.param == "local":
        return "deployed"
    if request.param == "rsync":
        fake_ssh(tmp_path, monkeypatch, 'exec sh -c "$*"')
        return f"owner@localhost:{tmp_path}/deployed"
    fake_ssh(tmp_path, monkeypatch, restricted(tmp_path / "deployed"))
    return "owner@localhost:"


def releases(dest):
    return sorted(dest.glob("releases/2*"))


def policy(dest):
    settings = Home.open(dest).settings
    return settings.daily_budget_usd, settings.log_days


def leave_unfinished(dest, name="29990101-000000-0000000"):
    """What a publish killed half way leaves."""
    record = {"previous": (dest / "current").readlink().name, "format": 1}
    record["files"] = ["quoth.toml", "site/a/b.bin", "site/c/d.bin"]
    left = {"release.json": json.dumps(record), "site/a/b.bin": "x"}
    return write(dest / "releases" / name, left)


def test_releases_switch_roll_back_and_are_pruned_without_touching_other_files(tmp_path, to):
    dest = tmp_path / "deployed"
    release(tmp_path, 0, to)
    with pytest.raises(QuothError, match="no earlier release"):
        rollback(Home.open(tmp_path), to)
    first = (dest / "current").readlink()
    own = {"CNAME": b"a", ".git/HEAD": b"b", "releases/mine/x": b"c", f"{first}/site/CNAME": b"d"}
    write(dest, own)
    for number in range(1, 8):
        release(tmp_path, number, to if number >= KEPT_RELEASES else "deployed")
    assert live(dest) == "7" and own.items() <= snapshot(dest).items()
    assert len(list(dest.glob("releases/*/index"))) == KEPT_RELEASES
    assert snapshot(dest / first).keys() == {"site/CNAME"}
    assert len(list(dest.glob("releases/2*"))) == KEPT_RELEASES + 1

    for expected in "65":
        rollback(Home.open(tmp_path), to)
        assert live(dest) == expected
    release(tmp_path, 8, to)
    run(tmp_path, "rollback", "--to", to)
    assert live(dest) == "5"


def test_a_destinations_own_current_is_not_replaced(tmp_path, to):
    write(tmp_path, {"deployed/current/mine": "x"})
    with pytest.raises(QuothError, match="of its own"):
        release(tmp_path, 1, to)


def test_settings_travel_and_secrets_do_not(tmp_path, to):
    private = {"secret": "HUSH" * 8, "previous_secrets": ["HUSH"], "redis_url": "redis://:HUSH@a"}
    private |= {"state_dir": ".HUSH", "publish_to": "HUSH"}
    secret_names = {n for n, f in Settings.model_fields.items() if "Secret" in str(f.annotation)}
    assert secret_names <= {*private, "desk_password"}  # Only .env may have that one.
    configure(tmp_path, daily_budget_usd=0.25, daily_answers=7, **private)
    write(tmp_path, {"site/.env": "HUSH", "site/quoth.toml": "HUSH", "site/drafts/a.png": "HUSH"})
    write(tmp_path, {".env": f"ANTHROPIC_API_KEY=HUSH\nQUOTH_DESK_PASSWORD={'HUSH' * 5}"})
    (tmp_path / "site/key.txt").symlink_to(tmp_path / ".env")
    release(tmp_path, 1, to)
    assert not any(b"HUSH" in content for content in snapshot(tmp_path / "deployed").values())
    configure(tmp_path / "deployed", daily_answers=9)
    settings = Home.open(tmp_path / "deployed").settings
    assert (settings.daily_budget_usd, settings.daily_answers, settings.secret) == (0.25, 9, None)


def test_a_rollback_changes_content_only(tmp_path, to):
    dest = tmp_path / "deployed"
    configure(tmp_path, ask_path="help", allowed_origins=["https://gone.example"], model="claude-a")
    release(tmp_path, 1)
    configure(tmp_path, daily_budget_usd=9)
    release(tmp_path, 2)
    configure(tmp_path, daily_budget_usd=0.25, log_days=365, site_url="https://new.example")
    release(tmp_path, 3, to)
    configure(tmp_path, daily_budget_usd=50)  # Never published.
    for expected in "21":
        rollback(Home.open(tmp_path), to)
        shutil.rmtree(releases(dest)[-1])
        assert (live(dest), policy(dest)) == (expected, (0.25, 365))
    settings = Home.open(dest).settings
    assert (settings.ask_path, settings.site_url) == ("help", None)
    assert (settings.allowed_origins, settings.model) == ((), Settings().model)
    assert Settings.model_fields.keys() >= CONTENT_SETTINGS


def test_a_destination_rolled_back_in_format_1_has_the_settings_last_published(tmp_path, to):
    dest = tmp_path / "deployed"
    for number, days in enumerate((5, 6, 365)):
        configure(tmp_path, log_days=days)
        release(tmp_path, number)
    for file in dest.glob("releases/*/quoth.toml"):
        file.write_text(file.read_text().removeprefix(SETTINGS_STAMP))
    (dest / "current").unlink()
    (dest / "current").symlink_to(f"releases/{releases(dest)[1].name}")
    # In format 1 the settings did not go last.
    write(leave_unfinished(dest), {"quoth.toml": "log_days = 1"})
    assert (live(dest), policy(dest)) == ("1", (2, 365))
    rollback(Home.open(tmp_path), to)
    assert (live(dest), policy(dest)) == ("0", (2, 365))
    configure(tmp_path, log_days=400)
    release(tmp_path, 3, to)
    rollback(Home.open(tmp_path), to)
    assert (live(dest), policy(dest)) == ("0", (2, 400))


def test_a_running_server_keeps_its_cap_through_a_rollback(prepare, claude, keep, clock):
    folder = prepare()
    release(folder, 1)
    configure(folder, daily_budget_usd=0)
    release(folder, 2)
    write(folder / "deployed", {".env": (folder / ".env").read_text()})
    server = keep(ThreadServer(folder / "deployed", clock))
    rollback(Home.open(folder), "deployed")
    answer = server.ask()
    assert "edition 1" in answer.citations[0]["quote"] and answer.end["reason"] == "budget"


def test_a_full_disk_leaves_no_partial_copy(tmp_path, to, monkeypatch):
    dest, upload = tmp_path / "deployed", Local.upload
    release(tmp_path, 1)
    before = sorted(dest.glob("releases/2*/**/*"))

    def cramped(*arguments):
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, limits[1]))
        try:
            upload(*arguments)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    monkeypatch.setattr(Local, "upload", cramped)
    write(tmp_path, {"login": "ulimit -f 1000", "site/film.bin": b"x" * 2_000_000})
    with pytest.raises(QuothError, match="disk"):
        release(tmp_path, 2, to)
    assert sorted(dest.glob("releases/2*/**/*")) == before and len(releases(dest)) == 1
    assert live(dest) == "1"


def test_what_a_killed_publish_left_makes_room_for_the_next(tmp_path, to):
    dest = tmp_path / "deployed"
    release(tmp_path, 1)
    left = leave_unfinished(dest)
    login = f"if [ -e {left} ]; then ulimit -f 1000; fi"
    write(tmp_path, {"login": login, "site/film.bin": b"x" * 2_000_000})
    release(tmp_path, 2, to)
    assert live(dest) == "2" and len(releases(dest)) == 2 and not left.exists()


def stall(monkeypatch, to, step, meanwhile):
    """Has `meanwhile` happen just before the next publish or rollback takes this step."""
    kind = Local if to == "deployed" else Remote
    method = "put" if step in ("quoth.toml", "current") else step
    carry_on = getattr(kind, method)

    def stalled(destination, *arguments):
        if method != "put" or any(path.endswith(step) for path in arguments[0]):
            monkeypatch.setattr(kind, method, carry_on)
            meanwhile()
        return carry_on(destination, *arguments)

    monkeypatch.setattr(kind, method, stalled)


@pytest.mark.parametrize("step", ["records", "upload", "quoth.toml", "current"])
def test_a_stalled_publish_never_goes_live_over_later_ones(tmp_path, to, step, monkeypatch):
    dest = tmp_path / "deployed"
    release(tmp_path, 1)

    def publish_twice():
        configure(tmp_path, daily_budget_usd=1)
        for number in (3, 4):
            release(tmp_path, number)

    stall(monkeypatch, to, step, publish_twice)
    configure(tmp_path, daily_budget_usd=50)
    with pytest.raises(QuothError, match="began after this one"):
        release(tmp_path, 2, to)
    assert live(dest) == "4" and policy(dest)[0] == 1 and len(releases(dest)) == 3
    assert list(dest.glob("releases/.turn-*")) == [(dest / TURN).resolve()]
    rollback(Home.open(tmp_path), "deployed")
    assert live(dest) == "3"


def test_a_publish_that_wakes_while_a_later_one_is_under_way_gives_way(tmp_path, to, monkeypatch):
    dest = tmp_path / "deployed"
    release(tmp_path, 1)
    later = {f"{TURN}-later/later": Link("../.."), TURN: Link(".turn-later")}
    stall(monkeypatch, to, "upload", lambda: Local("", dest).put(later))
    with pytest.raises(QuothError, match="began after this one"):
        release(tmp_path, 2, to)
    assert live(dest) == "1" and len(releases(dest)) == 1
    release(tmp_path, 3, to)  # The later one was killed.
    assert live(dest) == "3" and list(dest.glob("releases/.turn-*")) == [
        (dest / "releases/.turn").resolve()
    ]


def test_a_stalled_rollback_does_not_undo_a_later_publish(tmp_path, to, monkeypatch):
    dest = tmp_path / "deployed"
    for number in (1, 2):
        release(tmp_path, number)
    stall(monkeypatch, to, "quoth.toml", lambda: release(tmp_path, 3))
    with pytest.raises(QuothError, match="began after this one"):
        rollback(Home.open(tmp_path), to)
    assert live(dest) == "3"


@pytest.mark.parametrize("is_restricted", [False, True])
def test_a_switch_that_stalls_once_connected_is_refused(tmp_path, monkeypatch, is_restricted):
    dest = tmp_path / "deployed"
    fake_ssh(tmp_path, monkeypatch, restricted(dest) if is_restricted else f'cd {dest}; exec "$@"')
    release(tmp_path, 1)
    # The other end starts, and hears the name of the link only when told to.
    relay = f"""import os, pathlib, time
while data := os.read(0, 65536):
    if b"/current" in data and b".turn" in data:
        pathlib.Path("{tmp_path}/stalled").touch()
        while not os.path.exists("{tmp_path}/go"):
            time.sleep(0.02)
    os.write(1, data)"""
    login = f"""case "$*" in *--no-implied-dirs*)
        mkfifo {tmp_path}/$$; exec 9<&0
        {sys.executable} {tmp_path}/relay.py <&9 >{tmp_path}/$$ 2>&- &
        exec <{tmp_path}/$$;;
    esac"""
    write(tmp_path, {"relay.py": relay, "login": login})
    with ThreadPoolExecutor() as threads:
        stalled = threads.submit(release, tmp_path, 2, "owner@localhost:")
        try:
            until((tmp_path / "stalled").exists)
            release(tmp_path, 3)
        finally:
            (tmp_path / "go").touch()
        with pytest.raises(QuothError, match="began after this one"):
            stalled.result()
    assert live(dest) == "3"


def test_a_key_that_may_not_delete_still_publishes(tmp_path, monkeypatch):
    dest = tmp_path / "deployed"
    fake_ssh(tmp_path, monkeypatch, restricted(dest).replace("rrsync ", "rrsync -no-del "))
    for number in (1, 2):
        release(tmp_path, number, "owner@localhost:")
    assert live(dest) == "2"


def test_a_damaged_old_release_is_named_and_blocks_nothing(tmp_path, to, caplog):
    dest = tmp_path / "deployed"
    for number in (1, 2):
        release(tmp_path, number)
    bad = releases(dest)[1]
    release(tmp_path, 3)
    (bad / "release.json").write_text("")
    release(tmp_path, 4, to)
    assert f"{bad.name}/release.json in {to} is damaged" in caplog.text
    assert "Delete its folder" in caplog.text
    for expected in "31":
        rollback(Home.open(tmp_path), to)
        assert live(dest) == expected


@pytest.mark.parametrize("damage", [b"\xff\0", b"[]", b'{"format": 1}', b'{"format": "1", "fil'])
def test_a_live_release_with_a_damaged_record_can_be_rolled_back(tmp_path, damage):
    for number in (1, 2):
        release(tmp_path, number)
    write(tmp_path, {"deployed/current/release.json": damage})
    rollback(Home.open(tmp_path), "deployed")
    assert live(tmp_path / "deployed") == "1"


@pytest.mark.parametrize("is_restricted", [False, True])
def test_only_differences_travel(tmp_path, monkeypatch, is_restricted):
    plain = f'cd {tmp_path}; exec sh -c "$*"'
    fake_ssh(tmp_path, monkeypatch, restricted(tmp_path) if is_restricted else plain)
    write(tmp_path, {"site/film.bin": os.urandom(1_000_000)})
    release(tmp_path, 1, "owner@localhost:deployed")
    counter = f"mkfifo {tmp_path}/$$; exec 9<&0; tee -a {tmp_path}/sent <&9 >{tmp_path}/$$ 2>&- &"
    write(tmp_path, {"login": f"{counter}\nexec <{tmp_path}/$$"})
    release(tmp_path, 2, "owner@localhost:deployed")
    assert live(tmp_path / "deployed") == "2"
    assert 0 < (tmp_path / "sent").stat().st_size < 500_000
    assert not list(tmp_path.glob("deployed/releases/*/.basis"))


def test_a_release_has_a_sites_aliases_and_its_hosts_dotfiles(tmp_path, caplog):
    kept = {".nojekyll": "", "guide/.htaccess": "x", ".well-known/security.txt": "x"}
    private = dict.fromkeys([".htpasswd", ".git/.htaccess", "drafts/a.txt", "../out/a"], "HUSH")
    site = write(tmp_path / "site", kept | private)
    for alias, target in {"latest": "guide", "next": "drafts", "out": "../out", "up": "."}.items():
        (site / alias).symlink_to(target)
    release(tmp_path, 1)
    released = snapshot(tmp_path / "deployed/current/site")
    assert kept.keys() <= released.keys() and not any(b"HUSH" in c for c in released.values())
    assert released["latest/ports.html"] == released["guide/ports.html"]
    assert "1 link leading outside the site, such as out." in caplog.text


def test_built_html_is_released_without_the_files_that_only_drafts_use(tmp_path):
    draft = page("Soon", '<img src="../img/secret.png"><img src="/img/shared.png">')
    live = page("Now", '<p>Text.</p><img src="img/shared.png">')
    images = {f"img/{name}.png": "x" for name in ("secret", "shared", "unused")}
    write(tmp_path / "site", images | {"drafts/soon.html": draft, "now.html": live})
    release(tmp_path, 1)
    assert set(snapshot(tmp_path / "deployed/current/site/img")) == {"shared.png", "unused.png"}


def test_another_user_can_read_a_release_whatever_the_umask(tmp_path):
    before = os.umask(0o077)
    try:
        release(tmp_path, 1)
    finally:
        os.umask(before)
    live = (tmp_path / "deployed/current").resolve()
    for path in (*live.parents[:2], live, *live.rglob("*")):
        assert path.stat().st_mode & 0o777 == (0o755 if path.is_dir() else 0o644), path


def test_a_production_build_leaves_drafts_and_their_files_out(tmp_path):
    files = {
        "pelicanconf.py": PELICANCONF + 'STATIC_PATHS = ["blog"]',
        "content/blog/d.md~": "HUSH",
        "content/blog/.d.md.swp": "HUSH",
        "content/blog/d.md": post("D", "HUSH", status="skip"),
        "publishconf.py": 'from pelicanconf import *\nSITEURL = "https://example.org/blog"',
        "content/a.md": post("A", "Public. " * 50),
        "content/b.md": post("B", "HUSH [x]({static}plan.txt)", status="draft", save_as="b.html"),
        "content/pages/c.md": "Title: C\nStatus: draft\n\nHUSH",
        "content/plan.txt": "HUSH",
    }
    assert "Published release" in run(write(tmp_path, files), "publish").stdout
    released = snapshot(tmp_path / "deployed/current/site")
    assert not any(b"HUSH" in content for content in released.values())
    assert (
        b'href="/blog/ask/"' in released["a.html"] and {"a.html.br", "a.html.gz"} <= released.keys()
    )
    assert not (tmp_path / "site").exists()
    run(write(tmp_path, {"content/blog/d.md": post("D", "Out.")}), "build")
    run(tmp_path, "publish", "--from", "site")
    pages = (tmp_path / "deployed/current/site").rglob("*.html")
    assert (tmp_path / "site/b.html").exists() and not any("HUSH" in p.read_text() for p in pages)


def test_a_site_in_its_own_folder_publishes_no_settings_or_earlier_releases(tmp_path):
    write(tmp_path, TEAPOT | {"quoth.toml.bak": "HUSH"})
    for to in ("out", "out2"):
        run(tmp_path, "publish", "--from", ".", "--to", to)
    assert not any(n.startswith(("out", "quoth")) for n in snapshot(tmp_path / "out2/current/site"))
    assert "into itself" in run(tmp_path, "publish", "--to", ".", ok=False).stderr


def test_a_killed_publish_leaves_the_live_release(tmp_path):
    dest = tmp_path / "deployed"
    release(tmp_path, 1)
    before = snapshot(dest / "current")
    config = f"""{PELICANCONF}
import os, sys
def die(event, arguments):
    if event == "shutil.copyfile" and "/deployed/" in (to := str(arguments[1])) and "/site/" in to:
        os.kill(os.getpid(), 9)
sys.addaudithook(die)"""
    write(tmp_path, {"pelicanconf.py": config, "content/a.md": post("A", "Tea.")})
    assert run(tmp_path, "publish", ok=False, env={"TMPDIR": str(tmp_path)}).returncode == -9
    assert snapshot(dest / "current") == before and len(releases(dest)) == 2
    release(tmp_path, 3)
    rollback(Home.open(tmp_path), "deployed")
    assert live(dest) == "1"


def test_a_server_under_load_follows_releases_and_drops_nothing(
    prepare, claude, keep, tmp_path_factory
):
    folder = prepare(visitor_burst=10**6, visitor_per_day=10**6, daily_answers=10**6)
    release(folder, 0)
    write(folder / "deployed", {".env": (folder / ".env").read_text()})
    server = keep(
        ProcessServer(tmp_path_factory.mktemp("away"), folder / "deployed", "--workers", 2)
    )
    history = server.ask().end["history"]
    stop, gate = threading.Event(), threading.Event()

    def load():
        seen = set()
        while not stop.is_set():
            assert server.http.get("/guide/ports").raise_for_status().text.endswith("</html>")
            seen.add(server.ask(history=history).citations[0]["quote"])
        return seen

    claude.will(says(Text(["Begun", gate, " and ended."], [(0, 0, 1)])))
    write(folder / "deployed", {"quoth.toml": "stall_timeout_s = 120"})
    release(folder, 0)
    with server.stream() as response, ThreadPoolExecutor() as threads:
        chunks = response.iter_text()
        read_until(chunks, "Begun")
        workers = [threads.submit(load) for _ in range(4)]
        try:
            for number in range(1, KEPT_RELEASES + 2):
                release(folder, number)
                assert f"edition {number}" in server.http.get("/guide/ports").text
                assert f"edition {number}" in server.ask().citations[0]["quote"]
        finally:
            stop.set()
            gate.set()
        assert "edition 0" in read_until(chunks, "event: done")
        assert len(set().union(*(worker.result() for worker in workers))) > 2
    rollback(Home.open(folder), "deployed")
    assert f"edition {KEPT_RELEASES}" in server.ask().citations[0]["quote"]
    assert "Error" not in server.log


@pytest.mark.parametrize("part", ["site.sqlite", "passages/meta.json"])
def test_a_release_that_does_not_open_leaves_the_one_before_serving(prepare, keep, part):
    folder = prepare()
    release(folder, 1)
    server = keep(ProcessServer(folder, "deployed"))
    release(folder, 2)
    (folder / "deployed/current/index" / part).write_text("damaged")
    assert "edition 1" in server.ask().citations[0]["quote"]
    assert "edition 1" in server.http.get("/guide/ports").text
    assert server.log.count("Keeping the release before") == 1
    assert "Cannot read the index" in server.log


def test_a_rollback_leaves_who_may_ask_as_last_published(tmp_path, to, keep, clock):
    for number, own in enumerate([{}, {"api_url": "https://api.example"}], 1):
        configure(tmp_path, site_url="https://old.example", **own)
        release(tmp_path, number)
    configure(tmp_path, site_url="https://new.example", api_url="https://api.example")
    release(tmp_path, 3, to)
    server = keep(ThreadServer(tmp_path / "deployed", clock))
    for expected in "21":
        rollback(Home.open(tmp_path), to)
        assert live(tmp_path / "deployed") == expected
        for origin, is_allowed in (("https://new.example", True), ("https://old.example", False)):
            reply = server.http.get("/ask/health", headers={"Origin": origin})
            assert ("access-control-allow-origin" in reply.headers) == is_allowed
