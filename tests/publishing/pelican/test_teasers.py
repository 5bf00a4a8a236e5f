from quoth.publishing.pelican.outline import outline, teaser


def test_a_teaser_keeps_only_sentences_and_keeps_them_apart():
    summary = (
        "<h2>Why</h2><p>Tea &lt;b&gt; is <em>hot</em>.</p><pre>x = 1</pre><p>Sip.<br>Wait.</p>"
    )
    assert teaser(summary) == "Tea &lt;b&gt; is hot. Sip. Wait."


def test_only_short_cells_are_kept_from_wrapping():
    long = "<td>A sentence that needs a column of some width</td>"
    html = outline(f'<thead><th class="n"><b>Two words</b></th></thead>{long}').html
    assert html == f'<thead><th data-short class="n"><b>Two words</b></th></thead>{long}'
