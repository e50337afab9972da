"""The report of a run of the suite. Its size is bounded, however many cases ran."""

from collections import Counter, defaultdict

from markupsafe import Markup

from reports.chart import Chart
from reports.comparison import details
from reports.forest import Strips
from reports.page import Page, fill
from validation.core.results import Verdict
from validation.suite import integration_section
from validation.suite.case_run import CaseResult, PublishedValue
from validation.suite.result import SAMPLER_HEADER, SuiteRun
from validation.suite.risk_section import RiskSection
from validation.text import wording

_DETAIL_BYTES = 4_300_000
_MOST_ROWS = 1000
_FAMILY_HEADER = ["family", "verdict", *Verdict, "largest error (sd)"]
_PUBLISHED_HEADER = ["case", "quantity", "published", "exact", "MCMC", "note"]


def page(result: SuiteRun) -> Page:
    ordered, sections, size = result.worst_first(), list[Markup](), 0
    for number, case in enumerate(ordered):
        section = fill(
            "suite_case.html",
            case=case,
            number=number,
            details=details(case.comparison) if case.comparison else "",
            header=_PUBLISHED_HEADER[1:],
            published=[_published_row(value) for value in case.published],
        )
        size += len(section.encode())
        if size > _DETAIL_BYTES:
            break
        sections.append(section)
    textbook: dict[str, CaseResult] = {}
    for case in result.cases:
        textbook.setdefault(case.name, case)
    body = fill(
        "suite_run.html",
        result=result,
        sections=sections,
        case_rows=[
            _case_row(number, case, len(sections))
            for number, case in enumerate(ordered[:_MOST_ROWS])
        ],
        family_header=_FAMILY_HEADER,
        family_rows=[_family_row(name, cases) for name, cases in result.by_family().items()],
        errors=_errors(result),
        sampler_header=SAMPLER_HEADER,
        side_by_side=_side_by_side(result),
        published_header=_PUBLISHED_HEADER,
        published=[
            [case.name, *_published_row(v)] for case in textbook.values() for v in case.published
        ],
        properties=_property_rows(result),
        integration_header=integration_section.HEADER,
        risk_charts=_risk_charts(result.risk) if result.risk else [],
    )
    return Page("MCMC against exact Bayesian answers", body)


def _badge(verdict: Verdict) -> Markup:
    return Markup('<b class="badge {0}">{0}</b>').format(verdict)


def _error(case: CaseResult) -> str:
    return "n/a" if case.largest_error is None else f"{case.largest_error:.3f}"


def _family_row(family: str, cases: list[CaseResult]) -> list[str]:
    counts = Counter(case.verdict for case in cases)
    worst = max(cases, key=lambda case: case.largest_error or 0)
    return [
        family,
        _badge(Verdict.worst(counts)),
        *(str(counts[verdict]) for verdict in Verdict),
        _error(worst),
    ]


def _errors(result: SuiteRun) -> Strips:
    rows = {
        family: [
            (case.largest_error, case.verdict is not Verdict.PASS)
            for case in cases
            if case.largest_error is not None
        ]
        for family, cases in result.by_family().items()
    }
    return Strips(
        "Each case's largest error, against the tolerance",
        "largest error (sd)",
        rows,
        limit=result.tolerance,
        names=("tolerance", "passed", "did not pass"),
    )


def _case_row(number: int, case: CaseResult, detailed: int) -> list[str]:
    name = (
        Markup('<a href="#case-{}">{}</a>').format(number, case.name)
        if number < detailed
        else case.name
    )
    done = case.comparison
    gap = done.density_check.error if done and done.density_check else None
    draws = f"{done.chains * done.draws:,}" if done else "n/a"
    return [
        name,
        _badge(case.verdict),
        case.family,
        case.sampler,
        "n/a" if gap is None else f"{gap:.0e}",
        draws,
        _error(case),
    ]


def _side_by_side(result: SuiteRun) -> list[list[str]]:
    cells = defaultdict[str, dict[str, Markup]](dict)
    for case in result.cases:
        cells[case.name][case.sampler] = Markup("{} {} sd, {} ESS/s").format(
            _badge(case.verdict), _error(case), f"{case.ess_per_second or 0:,.0f}"
        )
    rows = [
        [name, *(own.get(sampler, "") for sampler in result.samplers)]
        for name, own in cells.items()
        if len(own) == len(result.samplers) and result.timed
    ]
    return rows[: _MOST_ROWS // len(result.samplers)]


def _published_row(value: PublishedValue) -> list[str]:
    decimals = len(value.published.partition(".")[2]) + 1
    note = "" if value.agrees else "The exact value does not have the published digits."
    if value.slip:
        note += (
            f" A slip in the source; it should be {value.corrected}. " if value.corrected else " "
        ) + value.slip
    mcmc = "" if value.mcmc is None else wording.number(value.mcmc, digits=5)
    return [
        value.quantity,
        value.published,
        f"{value.exact:.{max(decimals, 4)}f}",
        mcmc,
        note.strip(),
    ]


def _property_rows(result: SuiteRun) -> list[list[str]]:
    rows = []
    for name in dict.fromkeys(each.name for each in result.properties):
        own = [each for each in result.properties if each.name == name]
        found = " ".join(each.counterexample for each in own if each.counterexample)
        verdict = _badge(Verdict.worst(each.verdict for each in own))
        rows.append(
            [verdict, name, str(len(own)), f"{sum(each.examples for each in own):,}", found]
        )
    return rows


def _risk_charts(risk: RiskSection) -> list[Chart]:
    panels = [
        (risk.by_size, "mse ratio", "posterior mean", "MSE of the posterior mean over MSE of ȳ"),
        (risk.by_truth, "mse ratio", "posterior mean", "The same by true mean, at n = 5"),
        (risk.by_size, "bias", "posterior mean", "Bias of the posterior mean"),
        (risk.by_size, "variance", "posterior mean", "Variance of the posterior mean"),
        (risk.by_size, "mse", "posterior mean", "MSE of the posterior mean"),
        (risk.by_size, "coverage", "equal-tailed", "Coverage of the 95% interval"),
    ]
    charts = []
    for study, measure, method, caption in panels:
        by_size = study is risk.by_size
        chart = Chart(caption, "n" if by_size else "true mean", log_x=by_size)
        for prior in study.priors:
            rows = study.select(prior=prior, measure=measure, method=method)
            x = [row.n if by_size else row.truth["theta"] for row in rows]
            chart.line(x, [row.closed_form for row in rows], prior)
            chart.points(
                x, [row.estimate for row in rows], prior, error=[2 * row.mcse for row in rows]
            )
        if measure == "mse ratio":
            chart.rule(y=1)
        if not by_size:
            chart.rule(x=risk.edge, name="edge of the winning region")
        charts.append(chart)
    return charts
