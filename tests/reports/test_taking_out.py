"""What a recipient does with a report: saves figures, copies tables, reads it on a phone."""

import re
import struct
from xml.etree import ElementTree

import numpy as np
import pytest

import reports
from conjugate import BetaBinomial, InputError
from reports.chart import Chart
from reports.page import Page, fill
from validation import check_prior

CHECK = check_prior(BetaBinomial(4, 6), summary={"successes": 14, "trials": 100})
CELLS = ["-6.13 ± 0.065 (-6.1)", "-2.5 to -1e-07", "-0.04432", "=1+1", "-1+2", "@SUM(A1)", "1-2"]


@pytest.fixture
def page_of(tmp_path, open_report):
    def opened(header, rows, **options):
        macros = reports.page._environment().get_template("macros.html").module
        page = Page("A table", macros.table(header, rows))
        path = tmp_path / "table.html"
        path.write_text(fill("document.html", page=page, provenance=None), encoding="utf-8")
        return open_report(path, **options)

    return opened


@pytest.fixture
def report(tmp_path):
    path = tmp_path / "report.html"
    path.write_text(reports.render(CHECK), encoding="utf-8")
    return path


def words_in(svg):
    return " ".join(ElementTree.fromstring(svg).itertext())


def png_width(path):
    data = path.read_bytes()
    assert data.startswith(b"\x89PNG")
    return struct.unpack(">I", data[16:20])[0]


def coloured_share(page, path):
    """Of an image file's pixels, as the browser draws it with no style sheet: white, and blue."""
    page.goto("about:blank")
    kind = "svg+xml" if path.suffix == ".svg" else "png"
    return page.evaluate(
        """async ([bytes, kind]) => {
          const image = new Image();
          const file = new Blob([new Uint8Array(bytes)], {type: `image/${kind}`});
          image.src = URL.createObjectURL(file);
          await image.decode();
          const pen = new OffscreenCanvas(720, 540).getContext("2d");
          pen.drawImage(image, 0, 0, 720, 540);
          const pixels = new Uint32Array(pen.getImageData(0, 0, 720, 540).data.buffer);
          const share = (colour) => pixels.filter((p) => p === colour).length / pixels.length;
          return [share(0xffffffff), share(0xffb27200)];
        }""",
        [list(path.read_bytes()), kind],
    )


@pytest.mark.parametrize("kind", ["svg", "png"])
def test_a_figure_saved_from_the_page_or_from_python_stands_alone(
    kind, report, open_report, browser, tmp_path
):
    figure = next(f for f in reports.figures(CHECK) if "likelihood" in f.title)
    ours, theirs = tmp_path / f"python.{kind}", tmp_path / f"page.{kind}"
    figure.save(ours)
    page = open_report(report)
    page.emulate_media(color_scheme="dark")
    with page.expect_download() as download:
        holder = page.locator("figure", has=page.get_by_label(figure.title, exact=True))
        holder.get_by_text(f"Save {kind.upper()}").click()
    download.value.save_as(theirs)
    blank = browser.new_page()
    for path in (ours, theirs):
        white, blue = coloured_share(blank, path)
        assert white > 0.6 and blue > 0.001
        if kind == "png":
            assert png_width(path) == 1800
        else:
            words = words_in(path.read_text(encoding="utf-8"))
            assert all(word in words for word in (*figure.title.split(), "theta", "posterior"))
    blank.close()


def test_a_figure_is_not_saved_in_a_format_that_it_is_not(tmp_path):
    with pytest.raises(InputError, match=r"\.svg or \.png"):
        reports.figures(CHECK)[0].save(tmp_path / "figure.pdf")
    assert not list(tmp_path.iterdir())


def test_fifty_groups_all_look_different_and_their_names_stay_text():
    chart = Chart("Groups", "x")
    names = [f"<b>&{index}" for index in range(50)]
    for index, name in enumerate(names):
        chart.line([0, 1], [0, index], name)
    (svg,) = re.findall("<svg.*</svg>", chart.render())
    lines = ElementTree.fromstring(svg).find(".//*[@class='marks']")
    assert len({(line.get("stroke"), line.get("stroke-dasharray")) for line in lines}) == 50
    assert set(names) <= set(words_in(svg).split())


def test_a_copy_is_a_table_of_the_values_shown_and_runs_no_formula(page_of):
    page = page_of(["value"], [[cell] for cell in CELLS])
    page.get_by_text("Copy").click()
    page.get_by_text("Copied").wait_for()
    text = page.evaluate("navigator.clipboard.readText()").split("\n")
    assert text[1:] == [*CELLS[:3], "'=1+1", "'-1+2", "'@SUM(A1)", "1-2"]
    cells = page.evaluate(
        """async () => {
          const [item] = await navigator.clipboard.read();
          const html = await (await item.getType("text/html")).text();
          const copied = new DOMParser().parseFromString(html, "text/html");
          return [...copied.querySelectorAll("table td")].map((cell) => cell.textContent);
        }"""
    )
    assert [cell.removeprefix("\u2060") for cell in cells] == CELLS
    assert not [cell for cell in cells[3:] if cell.startswith(("=", "-", "@"))]


def test_a_long_table_sorts_by_value_and_filters(page_of):
    values = np.random.default_rng(0).normal(size=30) * 10.0 ** np.arange(-12, 18)
    rows = [[f"row {i}", ("even", "odd")[i % 2], f"{v:.3g}"] for i, v in enumerate(values)]
    page = page_of(["name", "kind", "value"], rows)

    def column():
        return [float(text) for text in page.locator("td:nth-child(3):visible").all_inner_texts()]

    page.get_by_role("button", name="value").click()
    assert column() == sorted(float(row[2]) for row in rows)
    page.get_by_role("button", name="value").click()
    page.get_by_label("Filter rows").fill("ODD")
    assert column() == sorted((float(row[2]) for row in rows[1::2]), reverse=True)


def test_no_cell_is_cut_off_on_a_phone(page_of):
    page = page_of([f"column {i}" for i in range(12)], [["0.04432"] * 12] * 3, width=340)
    boxes = [cell.bounding_box() for cell in page.locator("td").all()]
    assert len(boxes) == 36 and all(0 <= b["x"] <= 340 - b["width"] for b in boxes)


def test_the_dark_theme_is_light_on_dark(report, open_report):
    page = open_report(report)

    def brightness(selector, style):
        colour = page.locator(selector).first.evaluate(f"e => getComputedStyle(e).{style}")
        return np.mean([int(part) for part in re.findall(r"\d+", colour)[:3]])

    for scheme, sign in (("light", 1), ("dark", -1)):
        page.emulate_media(color_scheme=scheme)
        assert (
            sign * (brightness(".conjucheck", "backgroundColor") - brightness("td", "color")) > 150
        )
        assert sign * (brightness("svg .paper", "fill") - brightness("svg text", "fill")) > 150
