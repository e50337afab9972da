"""The whole check of small models. Each comparison allows 4 errors: 1 false alarm in 15,000."""

import json
import math

import numpy as np
import pymc as pm
import pytest

import reports
from conjucheck.cli import main
from conjugate import InputError, NormalKnownVariance
from validation import check_prior, study

Y = np.array([1.2, 2.4, 1.3, 1.3, 0.1, 1.0, 1.8, 0.8, 4.6, 1.4, -0.9, 0.3])
SOURCE = f"""
import numpy as np, pymc as pm

def normal(mean=0.2, sd=1.5, unit=1.0):
    with pm.Model() as model:
        theta = pm.Normal("theta", pm.Data("mean", mean * unit), pm.Data("sd", sd * unit))
        pm.Deterministic("twice", 2 * theta)
        pm.Normal("y", theta, pm.Data("data_sd", 2 * unit), observed=np.array({Y.tolist()}) * unit)
    return model

model = normal()
"""
exec(SOURCE, source := {})
normal = source["normal"]
FAMILY = NormalKnownVariance(0.2, sd=1.5, data_sd=2)


def near(value, error, expected):
    return 0 < error < math.inf and abs(value - expected) < 4 * error


def tipped(check, quantity):
    points = [p for p in check.tipping_points if p.quantity == quantity and p.prior_call]
    return min(points, key=lambda point: abs(point.value - point.stated))


@pytest.fixture(scope="module")
def check():
    others = {"doubter": normal(-1, 0.5)}
    return check_prior(normal(), claim="theta > 0", alternatives=others, seed=1)


def test_a_conjugate_model_gives_the_closed_form(check):
    doubter = NormalKnownVariance(-1, sd=0.5, data_sd=2)
    exact = check_prior(FAMILY, Y, "theta > 0", alternatives={"doubter": doubter})
    assert check.unanswered.keys() == {"operating"}
    assert near(check.bayes_factor, check.evidence.error, exact.bayes_factor)
    assert near(check.weights[0].weight, check.weights[0].error, exact.prior_weight)
    for ours, theirs in zip(check.alternatives[:2], exact.alternatives, strict=False):
        assert ours.name == theirs.name
        assert near(ours.claim_probability, ours.claim_probability_error, theirs.claim_probability)
    for quantity in ("mean", "sd"):
        ours, theirs = tipped(check, quantity), tipped(exact, quantity)
        assert near(ours.value, ours.error, theirs.value)
        assert ours.error < 0.25 * abs(theirs.value - theirs.stated)
        assert (ours.variable, ours.accepted_above) == ("theta", theirs.accepted_above)
    for frame in check.strengths:
        prior = NormalKnownVariance(0.2, sd=1.5 / frame.strength**0.5, data_sd=2)
        assert near(frame.mean, frame.mean_error, prior.update(Y).marginal("theta").mean())
    assert {frame.method for frame in check.strengths} >= {"fit", "reweighted"} and check.refits


def test_a_deterministic_is_set_against_a_point():
    ours = check_prior(normal(), claim="twice != 1", refits=0, draws=250, seed=1).evidence
    before, after = (each.marginal("theta").pdf(0.5) for each in (FAMILY, FAMILY.update(Y)))
    # Its prior density comes from draws.
    assert near(ours.value, ours.error, before / after) and ours.error < 0.1 * ours.value


def test_the_command_gives_the_same_numbers_for_the_same_seed(check, tmp_path, capsys, open_report):
    (tmp_path / "model.py").write_text(SOURCE + "doubter = normal(-1, 0.5)\n")
    models = [f"--model={tmp_path / 'model.py'}:{name}" for name in ("model", "doubter")]
    options = ["--claim", "theta > 0", "--seed", "1", "--json", "-"]
    assert main(["prior", *models, *options, "--report", str(tmp_path / "page.html")]) == 0
    printed = json.loads(capsys.readouterr().out)
    for key, value in check.to_dict().items():
        assert printed[key] == value, key
    assert "theta" in open_report(tmp_path / "page.html").inner_text("h1")


def test_error_rates_and_a_study_match_the_closed_form():
    exact = check_prior(FAMILY, Y, "theta > 0").decision_rule
    truths = [0.0, exact.power[0].truth]
    options = {"replicates": 60, "workers": 1, "seed": 1}
    check = check_prior(normal(), claim="theta > 0", truth=truths, draws=250, **options)
    null, other = check.operating
    assert not null.claim_true and other.claim_true and not other.failed
    assert near(null.acceptance, null.acceptance_error, exact.type_one_error)
    assert near(other.acceptance, other.acceptance_error, 0.5)

    # At n = 2 the prior has 8/17 of the weight, so the bias is far from 0.
    result = study(normal(), {"twice": 10}, n=2, **options)
    (bias,) = result.select(parameter="theta", method="posterior mean", measure="bias")
    assert bias.truth == pytest.approx({"twice": 10, "theta": 5})
    assert near(bias.estimate, bias.mcse, 8 / 17 * (0.2 - 5)) and bias.mcse < 0.2
    assert "twice" in result.sentences()[0] and reports.render(result)


def test_priorsenses_example_is_diagnosed_as_published():
    y = [9.5, 10.2, 9.1, 9.1, 10.3, 10.9, 11.7, 10.3, 9.6, 8.6, 9.1, 11.1, 9.3, 10.5, 9.7, 10.3]
    y += [10.0, 9.8, 9.6, 8.3, 10.2, 9.8, 10.0, 10.0, 9.1]
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("mu", 0, 1), pm.HalfNormal("sigma", 2.5), observed=y)
    check = check_prior(model, seed=1)
    for label, published in {"mu": (0.39, 0.56), "sigma": (0.29, 0.53)}.items():
        found = check.sensitivity[label]
        # The published figures come from one run, and vary by about 8% between runs.
        assert (found.prior, found.likelihood) == pytest.approx(published, rel=0.3)
        assert found.diagnosis == "potential prior-data conflict"
    assert [row.diagnosis for row in check.sensitivity_by_prior if row.variable == "sigma"] == ["✓"]
    assert check.predictions[0].findings[0].kind == "misses the data"


def test_jasps_bayes_factor_at_the_edge_of_a_prior_beside_improper_ones():
    def sample(n, mean, sd):
        z = np.linspace(-1, 1, n)
        return mean + sd * z / z.std(ddof=1)

    with pm.Model() as model:
        mu, sigma, delta = pm.Flat("mu"), pm.HalfFlat("sigma"), pm.HalfCauchy("delta", 0.707)
        pm.Potential("jeffreys", -pm.math.log(sigma))
        pm.Normal("first", mu + delta * sigma, sigma, observed=sample(25, 10.88, 4.323579))
        pm.Normal("second", mu, sigma, observed=sample(24, 15.291667, 6.375764))
    check = check_prior(model, claim="delta != 0", draws=500, seed=1)
    assert check.bayes_factor == pytest.approx(0.0853917, rel=0.01)
    curve = check.evidence_curve
    assert np.interp([1, 1.414], curve.x, curve.y) == pytest.approx([0.06115, 0.04354], rel=0.01)
    assert "flat" in check.unanswered["predictions"]
    assert {row.variable for row in check.sensitivity_by_prior} == {"delta", "jeffreys"}


def test_a_fit_that_fails_gives_no_number():
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("mu", 0, 5) + pm.Flat("a") + pm.Flat("b"), 1, observed=Y)
    check = check_prior(model, claim="mu > 0", draws=250, seed=1)
    assert "improper" in check.opening()[0]
    assert math.isnan(check.claim_probability) and not (check.posterior or check.alternatives)
    assert check.prior_claim_probability == 0.5 and reports.render(check)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"claim": "thetta > 0"}, "theta"),
        ({"y": Y}, "holds its own data"),
        ({"draws": 10}, "draws"),
        ({"alternatives": [FAMILY]}, "under model 2"),
        ({"truth": {"tau": 1}}, "tau"),
        ({"potentials": {"belief": "prior"}}, "no Potential 'belief'"),
        ({"replicates": 50}, "goes with truth"),
    ],
)
def test_bad_input_is_refused_before_anything_is_compiled(options, message):
    with pytest.raises(InputError, match=message):
        check_prior(normal(), **options)
