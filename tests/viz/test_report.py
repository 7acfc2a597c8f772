import base64
import io
import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import pyplot
from PIL import Image

from artic.viz.report import Cell, Report


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.elements.append([tag, ""])

    def handle_data(self, data):
        if self.elements:
            self.elements[-1][1] += data.strip("\n")

    def texts(self, wanted):
        return [text for tag, text in self.elements if tag == wanted]


@given(st.lists(st.sampled_from(["<b>", "&amp;", '"', "'", "ʃ", "</td>", "a"]), min_size=1))
def test_text_stays_text(pieces):
    text = "".join(pieces)
    report = Report(text).heading(text).paragraph(text).bullets([text]).facts({text: text})
    page = Parsed(report.table([{text: text}]).html())
    for tag in ("h1", "h2", "p", "li", "th", "td"):
        assert set(page.texts(tag)) == {text}
    assert not page.texts("b")


def test_numbers_gaps_and_index():
    frame = pd.DataFrame({"n": [3, 4], "p": [0.00012, np.nan], "rate": [1 / 3, 0.0]}, ["a", "b"])
    page = Parsed(Report("").table(frame).html())
    assert page.texts("td") == ["a", "3", "0.00012", "0.33", "b", "4", "", "0.00"]


def test_cell_with_colour_and_tooltip():
    html = Report("").table(pd.DataFrame({"TT": [Cell(0.5, "#fde0c5", '"gap"')]})).html()
    assert 'style="background:#fde0c5" title="&quot;gap&quot;">0.50</td>' in html


def test_rows_left_out_are_counted():
    page = Parsed(Report("").table(pd.DataFrame({"n": range(9)}), max_rows=2).html())
    assert page.texts("td") == ["0", "1"]
    assert page.texts("p") == ["7 more rows are not shown."]


def test_figure_is_inside_the_file(tmp_path):
    figure = pyplot.figure(figsize=(1, 1), facecolor="red")
    Report("").figure(figure, "red").write(tmp_path / "new" / "report.html")
    html = (tmp_path / "new" / "report.html").read_text()
    (data,) = re.findall(r'src="data:image/png;base64,([^"]*)"', html)
    assert Image.open(io.BytesIO(base64.b64decode(data))).getpixel((5, 5))[:3] == (255, 0, 0)
    assert "://" not in html
    assert not pyplot.fignum_exists(figure.number)
