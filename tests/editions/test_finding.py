import random

import pytest

from quoth.editions.finding import describe
from quoth.editions.versions import find_version, newest
from quoth.errors import QuothError
from quoth.home import Home
from quoth.reading.survey import survey_folder
from tests.support.sites import configure, page, write

TOPICS = {
    "index": "Dropslot collects files from your customers and keeps them safe.",
    "uploads": "Larger uploads are refused, and the sender is told what the limit is.",
    "tokens": "A token lasts for a day and can be withdrawn from the dashboard.",
}
GERMAN = "<p>Die Datei wird nicht mit der Post, sondern auf dem Server und in der Cloud abgelegt."


def manual(*folders, **options):
    return {
        f"{folder}{name}.html": page(name, f"<p>{text}</p>", **options)
        for folder in folders
        for name, text in TOPICS.items()
    }


def unlike(*paths):
    """Pages with one title, and no wording in common."""
    bodies = (" ".join(f"w{at}x{n}" for n in range(12)) for at in range(len(paths)))
    return {path: page("Exercises", f"<p>{b}.</p>") for path, b in zip(paths, bodies, strict=True)}


def alternate(lang, href):
    return f'<link rel="alternate" hreflang="{lang}" href="{href}">'


@pytest.fixture
def read(tmp_path):
    def read(pages, **settings):
        configure(tmp_path, **settings)
        survey = survey_folder(write(tmp_path / "site", pages), Home.open(tmp_path))
        return {document.path: document for document in survey.documents}

    return read


def versions(found):
    return list(dict.fromkeys(d.version for d in found.values() if d.version))


@pytest.mark.parametrize(
    ("folders", "expected"),
    [
        (["4.9/", "4.10/", "5.0-rc1/", "dev/"], ["4.10", "dev", "4.9", "5.0-rc1"]),
        (["en/latest/", "en/stable/", "en/3.1/"], ["stable", "latest", "3.1"]),
        (["docs/", "docs/next/", "docs/1.x/"], ["current", "next", "1.x"]),
        (["", "v1/"], ["current", "v1"]),
        (["docs-v1/", "docs-v2/"], ["docs-v2", "docs-v1"]),
        (["docs/15/", "docs/16/"], ["16", "15"]),
        (["2023.1/", "2024.2/"], ["2024.2", "2023.1"]),
        (["1.0/api/v1/", "2.0/api/v1/"], ["2.0", "1.0"]),
    ],
)
def test_folders_that_mirror_each_other_are_versions_with_the_default_first(
    read, folders, expected
):
    found = read(manual(*folders))
    assert versions(found) == expected
    assert len(found) == len(folders) * len(TOPICS)


@pytest.mark.parametrize(
    "pages",
    [
        manual("2019/", "2020/"),
        manual("2019/01/", "2019/02/"),
        manual("page/2/", "page/3/"),
        unlike("lessons/1/index.html", "lessons/2/index.html")
        | {f"lessons/{n}/quiz.html": page("Quiz", f"<p>{TOPICS['index']}</p>") for n in (1, 2)},
        manual("python2/") | unlike("recipes/index.html"),
        unlike("1/exercises.html", "2/exercises.html", "1.1/a.html", "1.2/a.html"),
        unlike("api/v1/index.html", "api/v1/a.html", "api/v2/index.html", "api/v2/b.html"),
        {f"releases/1.{n}/index.html": page(f"1.{n}", TOPICS["index"]) for n in (1, 2)},
        {f"teapot-1.{n}/index.html": page(f"1.{n}", TOPICS["index"]) for n in (1, 2)},
        manual("") | unlike("dev/index.html", "dev/uploads.html"),
    ],
    ids=lambda pages: next(reversed(pages)),
)
def test_other_numbered_folders_are_not(read, pages):
    assert versions(read(pages)) == []


def test_only_a_folder_named_like_the_versions_joins_them_with_no_page_in_common(read):
    others = unlike("3.0/a.html", "101/b.html", "python-3.12/c.html", "dev/d.html")
    assert versions(read(manual("1.0/", "2.0/") | others)) == ["3.0", "1.0", "2.0"]


def test_a_generator_vouches_for_versions_and_names_the_one_with_no_folder(read):
    pages = unlike("a.html", "new.html", "next/a.html", "1.0/a.html", "blog/hello.html")
    declared = {"a.html": "2.0", "new.html": "2.0", "next/a.html": "current", "1.0/a.html": "1.0"}
    for path, name in declared.items():
        tag = f'<meta name="docusaurus_version" content="{name}">'
        pages[path] = pages[path].replace("</head>", f"{tag}</head>")
    found = {path: document.version for path, document in read(pages).items()}
    assert found == declared | {"next/a.html": "next", "blog/hello.html": ""}


def test_an_old_version_stays_though_its_canonical_names_the_new(read):
    head = '<link rel="canonical" href="/2.0/uploads.html">'
    assert len(read(manual("1.0/", head=head) | manual("2.0/"))) == 6


@pytest.mark.parametrize("by_link", [True, False])
def test_the_version_that_latest_leads_to_is_the_default(read, tmp_path, by_link):
    pages = manual("1.0/", "2.0/") | manual("3.0/", head="<!-- unreleased -->")
    site = write(tmp_path / "site", pages)
    if by_link:
        (site / "latest").symlink_to("2.0")
    else:
        stub = '<meta http-equiv="refresh" content="1; url=../2.0/{}.html">'
        write(site, {f"latest/{name}.html": stub.format(name) for name in TOPICS})
    documents = list(read({}).values())
    assert (documents[0].path, documents[0].copies) == ("2.0/index.html", ["latest/index.html"])


def test_each_product_has_its_own_default_which_the_owner_can_set(read):
    pages = manual("server/1.0/", "server/2.0/", "client/v3/", "client/v4/")
    assert describe(list(read(pages, default_version="3").values())) == [
        "versions in /client/: v3 (default, 3 pages), v4 (3 pages)",
        "versions in /server/: 2.0 (default, 3 pages), 1.0 (3 pages)",
    ]
    with pytest.raises(QuothError, match=r"no version '9'\. It has 1\.0, 2\.0, v3, v4"):
        read(pages, default_version="9")


@pytest.mark.parametrize(
    ("original", "translation", "lang"),
    [
        ("tea.html", "tea-de.html", "de"),
        ("tea/index.html", "tea-de/index.html", "de"),
        ("posts/2026/tea/index.html", "tea-de.html", "de"),
        ("ch01.en.html", "ch01.de.html", "de"),
        ("docs/tea.html", "de-CH/docs/tea.html", "de-ch"),
        ("en/tea.html", "de/tea.html", "en"),
    ],
)
def test_a_translation_shares_its_originals_place(read, original, translation, lang):
    pages = {original: page("Tea", TOPICS["index"]), translation: page("Tee", GERMAN, lang=lang)}
    found = read(pages)
    assert list(found) == [original, translation]
    assert found[original].place == found[translation].place


def test_hreflang_joins_only_pages_that_name_each_other(read):
    to_german = alternate("de", "https://tea.example/de/tee.html")
    found = read(
        {
            "tea.html": page("Tea", TOPICS["index"], head=to_german),
            "cups.html": page("Cups", TOPICS["tokens"], head=to_german),
            "de/tee.html": page("Tee", GERMAN, lang="de", head=alternate("en", "../tea.html")),
        }
    )
    assert found["tea.html"].place == found["de/tee.html"].place != found["cups.html"].place


def test_the_newest_version_is_found_by_number():
    rng = random.Random(12)
    for _ in range(200):
        numbers = {(rng.randrange(12), rng.randrange(12)) for _ in range(5)}
        names = {f"v{major}.{minor}": (major, minor) for major, minor in numbers}
        assert names[newest(names)] == max(numbers)
        assert all(find_version(name[1:], names) == name for name in names)


@pytest.mark.parametrize(
    ("folders", "expected"),
    [
        (("", "archive/v1/"), ["current", "v1"]),
        (("docs/", "docs/versions/1.0/"), ["current", "1.0"]),
        (("docs/", "docs/next/", "docs/frühere/1.0/"), ["current", "next", "1.0"]),
        (("docs/2023/", "docs/2024/"), ["2024", "2023"]),
    ],
)
def test_versions_are_found_on_a_shelf_and_by_year(read, folders, expected):
    assert versions(read(manual(*folders))) == expected
