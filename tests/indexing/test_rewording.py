from quoth.indexing.rewording import sameness, wording_of
from tests.support.sites import index_site

DIFFERENT = [
    ("how do I enable logging", "how do I disable logging"),
    ("how do I enable the cache", "how do I turn off the cache"),
    ("how do I import my notes", "how do I export my notes"),
    ("can I run it with docker", "can I run it without docker"),
    ("is there a C++ client", "is there a C# client"),
    ("upgrade to 2.1", "upgrade to 1.2"),
    ("are you open on Monday", "are you open on Sunday"),
    ("when is the workshop", "where is the workshop"),
    ("convert JSON to YAML", "convert YAML to JSON"),
]
SAME = [
    ("Are you open on Sundays?", "open on sunday"),
    ("How do I upgrade to 2.1?", "upgrade to 2.1."),
    ("how to convert JSON to YAML", "convert json into yaml"),
    ("where is the C++ client", "C++ client?"),
]


def test_one_small_difference_can_make_another_question(footing, tmp_path):
    embedder = index_site(tmp_path).embedder

    def is_same(pair):
        one, other = (wording_of(text, "english", embedder) for text in pair)
        return any(
            sameness(a, b, embedder, lambda _: False) for a, b in [(one, other), (other, one)]
        )

    assert list(filter(is_same, DIFFERENT + SAME)) == SAME
