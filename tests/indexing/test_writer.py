from concurrent.futures import ThreadPoolExecutor, wait

from quoth.home import Home
from quoth.indexing.writer import next_index
from tests.support.sites import index_site, open_index


def test_a_second_run_waits_for_the_one_that_is_writing(tmp_path):
    with ThreadPoolExecutor() as threads:
        with next_index(Home.open(tmp_path)) as slow:
            quick = threads.submit(index_site, tmp_path)
            assert not wait([quick], timeout=1).done
        assert quick.result().folder == open_index(tmp_path).folder != slow
