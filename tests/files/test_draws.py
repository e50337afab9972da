from pathlib import Path

import arviz_base
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

from conjucheck.files.draws import DrawFiles
from conjucheck.files.source import UserFile
from conjugate.errors import InputError
from validation.verdict.draws.sampler_records import count_divergences


def read_draws(paths):
    return DrawFiles([UserFile(path) for path in paths])


def cmdstan(rows, method="sample", save_warmup="0", num_samples=3, thin=1):
    lines = [f"-7,{i % 2},{i},11,21,12,22,13,23" for i in range(rows)]
    lines.insert(max(rows - 3, 0), "# Adaptation terminated\n# 1, 1, 1, 1, 1, 1, 1, 1, 1")
    return (
        f"# stan_version_major = 2\n# method = {method} (Default)\n#   sample\n"
        f"#     num_samples = {num_samples}\n#     num_warmup = 3\n"
        f"#     save_warmup = {save_warmup}\n#     thin = {thin} (Default)\n"
        "lp__,divergent__,mu,m.1.1,m.2.1,m.1.2,m.2.2,m.1.3,m.2.3\n"
        + "\n".join(lines)
        + "\n# \n#  Elapsed Time: 0.1 seconds (Warm-up)\n"
    )


def test_cmdstan_files_are_chains(save):
    draws = read_draws([save(cmdstan(3), "1.csv"), save(cmdstan(3), "2.csv")])
    assert {"mu", "m", "m.2.3"} <= set(draws)
    assert draws["mu"].tolist() == [[0, 1, 2]] * 2
    assert draws["m"][1, 2].tolist() == [[11, 12, 13], [21, 22, 23]]
    assert count_divergences(draws) == 2


@pytest.mark.parametrize("flag", ["1", "true"])
def test_cmdstan_warmup_is_left_out_after_thinning(save, flag):
    draws = read_draws([save(cmdstan(5, save_warmup=flag, num_samples=5, thin=2))])
    assert (draws["mu"].tolist(), count_divergences(draws)) == ([[2, 3, 4]], 1)


@pytest.mark.parametrize(
    "text",
    [
        "chain,draw,t[0],t[1]\n0,0,1.5,5\n0,1,2,6\n1,0,3,7\n1,1,4,8\n",
        "Chain;Draw;t[2];t[1]\n10;2;8;4\n2;1;5;1,5\n10;1;7;3\n2;2;6;2\n",
        '"","t[1]","t[2]",".chain",".iteration",".draw"\n'
        '"1",1.5,5,1,1,1\n"2",2,6,1,2,2\n"3",3,7,2,1,3\n"4",4,8,2,2,4\n',
        "chain,t.1,t.2,lp__\na,1.5,5,0\nb,3,7,0\na,2,6,0\nb,4,8,0\n",
    ],
)
def test_plain_tables(save, text):
    draws = read_draws([save(text)])
    assert count_divergences(draws) is None
    assert draws["t"].tolist() == [[[1.5, 5], [2, 6]], [[3, 7], [4, 8]]]


@pytest.mark.parametrize("quote", ['"', ""])
def test_matrix_labels(save, quote):
    header = ",".join(f"{quote}cov[{index}]{quote}" for index in ("1,1", "2,1", "1,2", "2,2"))
    draws = read_draws([save(f"{header}\n11,21,12,22\n")])
    assert draws["cov"].tolist() == [[[[11, 12], [21, 22]]]]


def test_one_chain_a_file_and_values_that_are_not_finite(save):
    draws = read_draws([save("mu\n1\nNaN\n+inf\n", "1.csv"), save("mu\n-Inf\nNA\n2\n", "2.csv")])
    assert_array_equal(draws["mu"], [[1, np.nan, np.inf], [-np.inf, np.nan, 2]])


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ([""], "is empty"),
        ([cmdstan(2)], "truncated: it has 2 draws where its header promises 3"),
        ([cmdstan(4)], "not one chain"),
        ([cmdstan(3).partition("3\n# \n")[0]], "line 13: the file is truncated"),
        ([cmdstan(3, method="variational")], "method 'variational'"),
        (["chain,mu\n1,1\n1,2\n2,3\n"], "ragged: chain '2' has 1 draws"),
        (["chain,draw,mu\n1,1,1\n1,2,2\n1,1,3\n"], "line 4: .* as line 2"),
        (["chain,draw,mu\n1,1,1\n1,2,\n"], "line 3: column 'mu' is empty"),
        (["mu,tau\n1,1\n2,x\n"], "line 3: 'x'"),
        (["t[0],t[1]\n(1.5),2\n"], r"line 2: '\(1.5\)'"),
        (["t[1],t[3]\n1,2\n"], "do not fill an array"),
        (["mu,mu\n1,2\n"], "both named 'mu'"),
        (["mu\n1\n2\n", "mu\n1\n"], "ragged"),
        (["mu\n1\n", "tau\n1\n"], "lacks 'mu'"),
        (["t[1]\n1\n", "t[1],t[2]\n1,2\n"], r"shape \(1, 2\)"),
    ],
)
def test_errors_name_the_file_and_cause(save, texts, message):
    paths = [save(text, f"{index}.csv") for index, text in enumerate(texts)]
    with pytest.raises(InputError, match=f"{len(texts) - 1}.csv.*{message}"):
        dict(read_draws(paths))


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ('"r_Subject[308,Intercept]"', "1"),
        ("r_Subject[308,Intercept],r_Subject[309,Days]", "1,2"),
        ("sigma.2", "1"),
        ("mu.2", "1"),
        ("y[12],y[13]", "1,2"),
        ("x,x", "1,2"),
        ("x[1],note,diverging", "<5,,?"),
    ],
)
def test_a_column_nobody_asked_for_does_no_harm(save, header, cells):
    first = save(f"mu,{header},sigma\n1.5,{cells},3\n2.5,{cells},4\n")
    draws = read_draws([first, save("mu,sigma\n0,5\n1,6\n", "other.csv")])
    assert draws["mu"].tolist() == [[1.5, 2.5], [0, 1]]
    assert draws["sigma"].tolist() == [[3, 4], [5, 6]]
    assert count_divergences(draws) is None


@pytest.mark.parametrize("form", ["csv", "numpy", "parquet", "zarr", "posterior.nc", "chain__"])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_arviz_exports_keep_their_chains(tmp_path, form):
    theta, path = np.arange(264.0).reshape(11, 12, 2), tmp_path / "draws"
    tree = arviz_base.from_dict(
        {"posterior": {"b": theta}}, dims={"b": ["k"]}, coords={"k": ["z", "a"]}
    )
    frame = arviz_base.dataset_to_dataframe(tree["posterior"].to_dataset())
    if form == "zarr":
        tree.to_zarr(path)
    elif form == "posterior.nc":
        tree["posterior"].to_dataset().to_netcdf(path, engine="h5netcdf")
    elif form == "csv":
        frame.to_csv(path)
    elif form == "numpy":
        frame.set_axis([f"(np.int64({c}), np.int64({d}))" for c, d in frame.index]).to_csv(path)
    elif form == "parquet":
        frame.to_parquet(path)
    else:
        frame.assign(chain__=[chain for chain, _ in frame.index]).to_csv(path, index=False)
    draws = read_draws([str(path)])
    assert_array_equal(draws["b"], theta)
    assert_array_equal(draws["b[a]"], theta[..., 1])


def test_turing_counts_its_numerical_errors(save):
    frame = pd.DataFrame({"iteration": [1, 2], "chain": 1, "m": 0.5, "numerical_error": [0.0, 1.0]})
    assert count_divergences(read_draws([save(frame.to_csv(index=False))])) == 1


@pytest.mark.parametrize(
    ("saved", "rows"), [("# save_warmup=1\n", 5), ("", 5), ("# save_warmup=0\n", 3)]
)
def test_rstan_counts_warmup_in_iter(save, saved, rows):
    head = f"# stan_version_major=2\n# iter=8\n# warmup=3\n{saved}# thin=2\n"
    text = head + "#\nlp__,mu\n" + "".join(f"-1.5,{left}\n" for left in range(rows, 0, -1))
    assert read_draws([save(text)])["mu"].tolist() == [[3, 2, 1]]


def test_a_folder_that_is_no_store(tmp_path):
    with pytest.raises(InputError, match="nor a zarr store"):
        read_draws([str(tmp_path)])


def test_the_same_file_twice(save, tmp_path):
    path, link = save("mu\n1\n"), tmp_path / "link.csv"
    link.symlink_to(path)
    with pytest.raises(InputError, match="given twice"):
        read_draws([path, str(link)])


def netcdf(folder, **groups):
    tree = xr.DataTree.from_dict({name: xr.Dataset(group) for name, group in groups.items()})
    tree.to_netcdf(folder / "fit.nc", engine="h5netcdf")
    return str(folder / "fit.nc")


def test_netcdf(tmp_path):
    theta = np.arange(24.0).reshape(2, 3, 4)
    theta[0, 1, 2] = np.nan
    path = netcdf(
        tmp_path,
        posterior={"theta": (("k", "draw", "chain"), theta.T), "k": list("abcd"), "chain": [0, 1]},
        sample_stats={"diverging": (("chain", "draw"), np.eye(2, 3, dtype=bool))},
    )
    draws = read_draws([path])
    assert count_divergences(draws) == 2
    assert_array_equal(draws["theta[c]"], theta[..., 2])
    assert_array_equal(draws["theta"], theta)
    Path(path).write_bytes(Path(path).read_bytes()[:2000])
    with pytest.raises(InputError, match=r"fit\.nc: is truncated"):
        read_draws([path])


@pytest.mark.parametrize(
    ("group", "dims", "message"),
    [
        ("prior", ("chain", "draw"), "no posterior group"),
        ("posterior", ("sample", "k"), "dimensions chain and draw"),
        ("posterior", ("chain", "draw"), "chain 1 ends before the others"),
    ],
)
def test_netcdf_errors(tmp_path, group, dims, message):
    path = netcdf(tmp_path, **{group: {"mu": (dims, [[1, 2, 3], [4, np.nan, np.nan]])}})
    with pytest.raises(InputError, match=message):
        read_draws([path])
