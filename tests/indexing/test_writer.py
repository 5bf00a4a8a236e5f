from concurrent.futures import ThreadPoolExecutor, wait

from quoth.home import Home
from quoth.indexing.writer import new_id, next_index
from tests.support.sites import index_site, open_index


def test_a_second_run_waits_for_the_one_that_is_writing(tmp_path):
    with ThreadPoolExecutor() as threads:
        with next_index(Home.open(tmp_path)) as slow:
            quick = threads.submit(index_site, tmp_path)
            assert not wait([quick], timeout=1).done
        assert quick.result().folder == open_index(tmp_path).folder != slow


def test_what_a_killed_run_left_goes_and_the_index_that_was_live_stays(tmp_path):
    _, was_live = index_site(tmp_path), index_site(tmp_path).folder
    (was_live.parent / new_id()).mkdir()
    live = index_site(tmp_path).folder
    assert set(live.parent.iterdir()) == {was_live, live}
