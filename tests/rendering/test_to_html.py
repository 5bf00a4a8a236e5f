import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from quoth.answering.events import Citation
from quoth.rendering.append_only import AppendOnly
from quoth.rendering.incremental import Append, Incremental
from quoth.rendering.to_html import CARET, Renderer

CITE = Citation(1, "/a#:~:text=b", "A", "b")
ANSWER = """Run **the `pot` tool** with *care*, see [the guide](/ok).

## Steps
1. First step
   - nested `a[0]`

2. Second

```sh
echo **not bold**

  done
```

| Name | Value |
|:--|--:|
| one | 1 |

> Quoted ~~old~~ text & more!
"""
PIECES = [
    *("word", " ", "\n", "\n\n", "\r\n", "**", "*", "`", "_", "- ", "1. ", "# ", "> ", "    "),
    *("\n```\n", "\n| a | b |\n|---|---|\n", "|", "[x](/ok)", "[", "](", ")", "<b>", "&amp;"),
]


def renderer():
    return Renderer(lambda href: href if href == "/ok" else None)


def whole(text):
    return "".join(html for _, html in renderer().blocks(text))


class Reader:
    """Applies a drawing's updates as the panel does, and as the no-script page does."""

    def __init__(self, *pieces):
        self.drawing, self.appender = Incremental(renderer()), AppendOnly()
        self.blocks, self.page, self.redraws = [], "", 0
        for piece in pieces:
            self.add(piece)

    def add(self, piece):
        self.apply(self.drawing.cite(piece) if piece is CITE else self.drawing.write(piece))

    def apply(self, update, final=False):
        self.page += self.appender.update(update, final=final)
        if isinstance(update, Append):
            assert CARET in self.blocks[-1]
            self.blocks[-1] = self.blocks[-1].replace(CARET, update.add + CARET)
        elif update:
            self.blocks[update.at :] = update.blocks
            self.redraws += 1

    def finish(self):
        self.apply(self.drawing.finish(), final=True)
        return self.html

    @property
    def html(self):
        return "".join(self.blocks).replace(CARET, "")


@pytest.mark.parametrize(
    "text",
    ["SITE_URL and BASE_URL", "a[0] and b[1]", "2*3 and 4*5", "a*b*c", "2**8 or 2**9", "__init__"],
)
def test_names_and_sums_stay_as_written(text):
    assert Reader(*text).finish() == f"<p>{text}</p>"


@pytest.mark.parametrize("text", ["*.html and **/*.md", "src/**/a or b/**/c", "a_*.py, b/*/c_*.py"])
def test_globs_keep_their_asterisks(text):
    assert Reader(*text).finish() == f"<p>{text}</p>"
    assert whole(f"**.env** {text} **/ask/**").count("<strong>") == 2


def test_a_cell_can_hold_a_line_break_and_a_pipe_in_code():
    table = "| a | b |\n|-|-|\n| one<br>two<BR />`<br>` | `x | y` `p \\| q` |\n\n<br> `a|b`"
    reader = Reader(*table)
    html = reader.finish()
    assert "<td>one<br>two<br><code>&lt;br&gt;</code></td>" in html
    assert "<td><code>x | y</code> <code>p | q</code></td>" in html
    assert html.endswith("<p>&lt;br&gt; <code>a|b</code></p>")


def test_emphasis_still_works_beside_them():
    expected = "<p><strong>2*3</strong> <em>a</em> <strong>粗</strong>体 <strong>re</strong>do</p>"
    assert whole("**2*3** *a* **粗**体 **re**do") == expected


def test_bold_works_beside_chinese_and_japanese_punctuation():
    expected = "<p><strong>注意：</strong>请。これは<strong>「重要」</strong>です</p>"
    assert Reader(*"**注意：**请。これは**「重要」**です").finish() == expected
    assert whole("2 ** 8 です。**注意**して") == "<p>2 ** 8 です。<strong>注意</strong>して</p>"


@pytest.mark.parametrize(
    "forged", ["&#x2e4a;1&#x2e4a;", "<x:%E2%B9%8A1%E2%B9%8A>", "\u2e4a1\u2e4a"]
)
def test_text_cannot_pass_for_a_citation(forged):
    assert Reader("True.", CITE, f" False {forged}").finish().count('class="cite"') == 1


@given(st.lists(st.sampled_from([*PIECES, "![i](/ok)", "<img src=x>", "<http://e.example>", '"'])))
def test_nothing_runs_loads_or_links_elsewhere(pieces):
    allowed = "body p h3 ul ol li pre code em strong s br hr blockquote a div table thead tbody tr"
    for node in LexborHTMLParser(whole("".join(pieces))).body.traverse():
        assert node.tag in (*allowed.split(), "th", "td")
        assert node.attributes.keys() <= {"href", "rel", "class", "tabindex", "dir", "start"}
        assert node.attributes.get("href", "/ok") == "/ok"


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), st.integers(1, 9))
@example(ANSWER, 1)
def test_streaming_ends_as_rendering_all_at_once_would(text, size):
    reader = Reader(*(text[at : at + size] for at in range(0, len(text), size)))
    assert reader.finish() == whole(text)
    page = LexborHTMLParser(reader.page)
    for stale in page.css("div:has(+ .quoth-redone)"):
        stale.decompose()
    shown = "".join(block.inner_html for block in page.css("body > div"))
    assert shown == LexborHTMLParser(whole(text)).body.inner_html


@pytest.mark.parametrize("size", [1, 3, 11])
def test_no_marks_show_on_the_way_and_the_page_repeats_nothing(size):
    reader = Reader()
    for at in range(0, len(ANSWER), size):
        reader.add(ANSWER[at : at + size])
        body = LexborHTMLParser(reader.html).body
        body.strip_tags(["code"])
        assert not set(body.text()) & set("*`#|~>(-"), reader.html
    reader.finish()
    assert "quoth-redone" not in reader.page


def test_one_paragraph_reaches_the_no_script_page_before_it_ends():
    assert Reader("The port ", "is **41").page == '<div dir="auto"><p>The port is <strong>41'


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("Claim. ", "More.", "<p>Claim.@ More.</p>"),
        ("- **Claim.**\n\n", "- More", "<strong>Claim.</strong>@</p>"),
        ("Use `a", "b` now", "<code>ab</code>@ now"),
        ("```\ncode\n```\n", "After", "code\n</code></pre>@</div><p>After"),
        ("```\ncode", "\nmore\n```", "code\nmore\n</code></pre>@"),
        ("|a|b|\n|-|-|\n| 1 | 2 |\n", "", "<td>2@</td>"),
        ("[the", " guide](/ok).", "the guide</a>@."),
        ("4180", "", "<p>4180@</p>"),
    ],
)
def test_a_marker_sits_where_the_claim_ends_and_never_in_code(before, after, expected):
    marker = '<a class="cite" href="/a#:~:text=b" aria-label="Source 1: A">1</a>'
    assert expected in Reader(*before, CITE, *after).finish().replace(marker, "@")


def test_plain_words_are_not_parsed_again_and_a_long_block_seldom_is():
    assert Reader(*["word "] * 300).redraws == 1
    assert Reader(*["- *item*\n"] * 1000).redraws < 240
