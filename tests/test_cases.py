import pytest

from tests.support.cases import CASES, Case, check_quoted, check_sent
from tests.support.fake_claude import KEY
from tests.support.servers import ThreadServer
from tests.support.sites import configure, index_site, write


@pytest.mark.parametrize("file", CASES, ids=lambda file: file.stem)
@pytest.mark.usefixtures("footing")
def test_case_is_answered_rightly_with_and_without_a_key(file, tmp_path, claude, clock, keep):
    case = Case(file)
    case.write(tmp_path)
    configure(tmp_path, visitor_burst=1000)
    index_site(tmp_path, {})

    keyless = keep(ThreadServer(tmp_path, clock))
    for ask in case.asks:
        check_quoted(keyless, ask)

    write(tmp_path, {".env": f"ANTHROPIC_API_KEY={KEY}\nANTHROPIC_BASE_URL={claude.url}\n"})
    keyed = keep(ThreadServer(tmp_path, clock))
    for ask in case.asks:
        check_sent(keyed, claude, ask)
