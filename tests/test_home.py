import pytest

from quoth.home import Home


@pytest.mark.parametrize(
    ("path", "public"),
    [
        (".well-known", True),
        (".well-known/security.txt", True),
        (".well-known/acme-challenge/token", True),
        (".well-known/.env", False),
        (".well-known/.git/config", False),
        (".well-known/quoth.toml", False),
        (".well-known.bak/a", False),
        ("guide/.well-known/a", False),
        (".htaccess", False),
    ],
)
def test_the_only_public_dotted_name_is_the_sites_well_known(tmp_path, path, public):
    assert Home.open(tmp_path).is_public(tmp_path / "site", tmp_path / "site" / path) is public
