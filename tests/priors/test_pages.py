import json

import pytest

import reports
from conjucheck.cli import main
from tests.examples import EXAMPLES
from validation import check_prior
from validation.exact.posterior import summarise_posterior

HOSTILE = "<img src=x onerror=alert(1)></svg>"
PRIOR = "NormalKnownVariance(mean=1.2, sd=0.6, data_sd=1.7)"


@pytest.fixture
def report(tmp_path):
    def written(command, *options):
        data, page = tmp_path / "data.csv", tmp_path / "report.html"
        data.write_text(f"g,y\n{HOSTILE},2.3\n{HOSTILE},0.7\n=1+1,3.9\n=1+1,1.8\n")
        outputs = ["--report", str(page), "--json", str(tmp_path / "out.json")]
        assert main([command, str(data), "--by", "g", "--prior", PRIOR, *options, *outputs]) == 0
        return page, json.loads((tmp_path / "out.json").read_text())

    return written


@pytest.mark.parametrize("command", ["prior", "posterior"])
def test_labels_stay_text_on_a_phone(command, report, open_report):
    page = open_report(report(command)[0], width=360)
    assert page.locator("img").count() == 0
    assert page.locator("td", has_text=HOSTILE).count() >= 2
    assert page.locator(".legend", has_text=HOSTILE).count() == 1


def test_the_slider_and_the_copy_button(report, open_report):
    path, numbers = report("prior", "--claim", "theta > 1")
    page = open_report(path)
    note, curve = page.locator(".strength .note:visible"), page.locator(".frame:visible .marks .c0")
    assert f"{numbers['claim_probability']:.4f}" in note.inner_text()
    stated = curve.get_attribute("d")
    page.locator("input[type=range]").press("Home")
    assert note.inner_text().startswith("0.01 ×")
    assert f"{numbers['strengths'][0]['claim_probability']:.4f}" in note.inner_text()
    assert curve.get_attribute("d") != stated
    forest = page.get_by_label("under each prior")
    assert forest.locator(".dots").count() == len(numbers["alternatives"])

    page.locator(".table", has_text="Evans–Moshonov").locator("button").click()
    page.get_by_text("Copied").wait_for()
    header, row = page.evaluate("navigator.clipboard.readText()").split("\n")
    assert header.split("\t")[:2] == ["statistic", "observed"]
    assert row.split("\t")[:2] == ["mean", "2.175"]


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_family_draws_its_pages(name):
    prior, data = EXAMPLES[name]
    design = dict(data)
    y = design.pop(prior.data_arguments[0])
    pages = [summarise_posterior(prior, y, **design)._repr_html_()]
    if not prior.outcome_axes:
        check = check_prior(prior, y, f"{prior.labels[0]} > 0.4", **design)
        assert not check.unanswered
        pages += [reports.render(check), check._repr_html_()]
    for page in pages:
        assert "<svg" in page and "<table" in page
        assert 'd=""' not in page
