from tests.support.browser import assert_citations_land
from tests.support.sites import page

# Each element with data-n is one citable unit, in order.
NOTATION = """
<p data-n>Stir in <math><mfrac><mn>1</mn><mn>8</mn></mfrac></math> of a teaspoon.</p>
<p data-n>A bracket holds 2<sup>n</sup> teams.</p>
<p data-n>Pour H<sub>2</sub>O over 3 m<sup>2</sup>.</p>
<p data-n><math><mi>x</mi></math> is the depth, in <a href="b.html">fathoms</a>.</p>
<dl><div data-n><dt><code>--jitter</code></dt><dd><p>Adds a pause.</p></dd></div>
<div data-n><dt>-q</dt><dt>--quiet</dt><dd>Says less.</dd></div></dl>
<table><tr data-n><td>Offline</td><td><svg aria-label="Yes, mostly"></svg></td></tr></table>
<p data-n>We publish our record.</p><p><img alt="The longest outage lasted 47 minutes."></p>
<section id="sales" data-n><h2>Sales</h2><img alt="Sales rose by a third."></section>
"""


def test_a_citation_lands_where_our_words_are_not_the_pages(serve, visit):
    server = serve({"a.html": page("A", NOTATION)})
    assert_citations_land(visit("about:blank").page, server, "a.html")
