"""A report answers: which designs meet a budget, and any figure against any axis."""

import random
from pathlib import Path

import pandas as pd
import pytest

import cryptoguard
from cryptoguard.results.designs import COSTS, OVERHEAD, Budget, designs, pareto_front

REPOSITORY = Path(__file__).parents[2]
AXES = {
    "guard.scheme": ["none", "gcm", "zhang", "tree"],
    "guard.engine": ["sequential", "satoh-8p"],
}


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    out = tmp_path_factory.mktemp("sweep")
    with pytest.warns(cryptoguard.CryptoGuardWarning, match="insecure"):
        return out, cryptoguard.sweep(workloads=["crc32", "fft"], settings=AXES, out=out)


def test_the_front_is_what_no_other_point_beats():
    rng = random.Random(1)
    for _ in range(200):
        points = [(rng.randrange(6), rng.randrange(6)) for _ in range(rng.randrange(1, 12))]
        beaten = [any(q != p and q[0] <= p[0] and q[1] <= p[1] for q in points) for p in points]
        assert pareto_front(points) == [not each for each in beaten]


def test_a_budget_lists_the_designs_within_it(swept):
    out, results = swept
    means = (
        results[results["scheme"] != "none"].groupby(["scheme", "engine"])["overhead_pct"].mean()
    )
    budget = means.median()
    meeting = cryptoguard.report(out, budget=f"{budget}%")
    assert set(meeting.iloc[:, 0]) == {", ".join(key) for key in means[means <= budget].index}
    assert set(meeting["meets the budget"]) == {"on average"}
    assert set(cryptoguard.report(out, budget=999)["meets the budget"]) == {"always"}
    assert (out / "figures" / "front-area.pdf").is_file()
    assert cryptoguard.report(out, budget=0).empty


def test_an_insecure_design_hides_no_other_and_a_failed_one_has_no_figure(swept):
    _, results = swept
    frame = designs(results, Budget(5)).set_index("guard.scheme, guard.engine")
    energy = frame["engine energy (nJ per 1,000 instructions)"]
    assert energy["zhang, sequential"] < energy["gcm, sequential"] < energy["tree, sequential"]
    assert "energy" in frame["on the front of"]["gcm, sequential"]
    assert frame["on the front of"]["gcm, satoh-8p"] == frame["on the front of"]["none, none"] == ""
    assert frame["engine area"]["gcm, satoh-8p"] == 1.86

    failed = results.assign(status=results["status"].mask(results["workload"] == "fft", "timeout"))
    assert designs(failed, Budget(999))[OVERHEAD].isna().all()


@pytest.mark.parametrize(
    "axis",
    [
        {"guard.protect": "all,data"},
        {"guard.ranges": "all,0:64KiB"},
        {"guard.accounting": "full,engine-only"},
        {"guard.verify": "blocking,speculative"},
    ],
    ids=str,
)
def test_a_design_that_does_less_beats_none_that_does_more(tmp_path, axis):
    frame = designs(
        cryptoguard.sweep(workloads="basicmath", settings=axis, out=tmp_path), Budget(5)
    )
    assert frame[OVERHEAD].nunique() == 2
    assert frame["on the front of"].str.contains("area").all()


def test_an_engine_with_a_fixed_latency_has_no_published_cost(tmp_path):
    results = cryptoguard.sweep(
        workloads="crc32",
        settings={"guard.engine": "sequential", "guard.latency": "own,5"},
        out=tmp_path,
    )
    costs = designs(results, Budget(5)).set_index("guard.latency")[[COSTS["area"], COSTS["energy"]]]
    assert costs.loc["5"].isna().all()
    assert costs.loc["own", COSTS["area"]] > 0


def test_a_chosen_figure_averages_only_workloads(swept):
    out, results = swept
    cryptoguard.report(out, x="engine", series="guard.scheme", y="protected_cpi")
    table = pd.read_csv(out / "tables" / "chosen.csv", index_col=0)
    rows = results[(results["scheme"] == "tree") & (results["engine"] == "satoh-8p")]
    assert table["guard.engine=satoh-8p"]["tree"] == pytest.approx(rows["protected_cpi"].mean())

    cryptoguard.report(out, x="workload")
    assert pd.read_csv(out / "tables" / "chosen.csv").shape == (7, 3)
    cryptoguard.report(out)
    assert not (out / "figures" / "chosen.png").exists()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"x": "dcache.siz"}, "did you mean 'dcache.size'"),
        ({"y": "status"}, "unknown column"),
        ({"x": "line", "series": "line"}, "both line"),
        ({"budget": "cheap"}, "budget: 'cheap' is not a number"),
    ],
)
def test_a_choice_that_is_none_is_refused(swept, options, words):
    with pytest.raises(cryptoguard.InputError, match=words):
        cryptoguard.report(swept[0], **options)
