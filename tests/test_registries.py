"""The tables that send a result to its page, and a family to its model and cases."""

import subprocess
import sys
from importlib import import_module
from typing import get_type_hints

import pytest

import conjugate
import reports
from validation.core.family_files import FILES


@pytest.mark.parametrize(("kind", "module"), reports.PAGES.items())
def test_each_page_takes_the_result_it_is_listed_for(kind, module):
    drawn, *_ = get_type_hints(import_module(module).page).values()
    assert drawn.__name__ == kind


def test_what_has_no_page_is_named():
    with pytest.raises(TypeError, match="no report of a BetaBinomial"):
        reports.render(conjugate.BetaBinomial(1, 1))


def test_every_exported_family_is_listed():
    assert {cls for name, cls in conjugate.FAMILIES.items() if hasattr(conjugate, name)} == {*FILES}


def test_commands_without_a_model_load_no_pymc(tmp_path):
    (tmp_path / "y.csv").write_text("y\n1\n0\n1\n")
    (tmp_path / "draws.csv").write_text("theta\n0.4\n0.7\n0.6\n0.5\n")
    script = """
import sys
from conjucheck.cli import main
options = ["y.csv", "--prior", "BetaBinomial(2, 3)", "--report", "r.html"]
commands = [["posterior"], ["prior"], ["compare", "draws.csv", "--data"]]
print([main([*command, *options]) for command in commands], "pymc" in sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed.splitlines()[-1] == "[0, 0, 3] False"
