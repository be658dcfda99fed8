import math

import pytest

import cryptoguard
from cryptoguard.backends.engine_model import hash_cycles, message_cycles
from cryptoguard.execution.software_cost import measure_software
from cryptoguard.settings import resolve
from cryptoguard.settings.engines import preset_engines
from cryptoguard.studies.zhang2021 import published

pytestmark = pytest.mark.filterwarnings("ignore:.*insecure")

PRESETS = preset_engines()
TABLE = cryptoguard.engines().set_index("name")


@pytest.mark.parametrize(
    "name", [n for n in TABLE.dropna(subset="published_gbps").index if n != "zhang-4p"]
)
def test_a_published_throughput_is_computed_within_one_percent(name):
    assert TABLE["throughput_gbps"][name] == pytest.approx(TABLE["published_gbps"][name], rel=0.01)


@pytest.mark.parametrize("name", [n for n, e in PRESETS.items() if "published_tag_gbps" in e.facts])
@pytest.mark.parametrize("n", [8, 64, 1024])
def test_kermanis_table_7_at_each_length(name, n):
    facts = PRESETS[name].facts
    denominator = {"sequential": n, "satoh-8p": n / 8 + 7}.get(name, n / 8 + 3)
    ours = 0.128 * facts["clock_mhz"] / hash_cycles(name, n)
    assert ours == pytest.approx(facts["published_tag_gbps"] / denominator, rel=0.01)


def test_the_published_figures_that_do_not_follow():
    def efficiency(name, n):
        facts = PRESETS[name].facts
        return facts["clock_mhz"] / hash_cycles(name, n) / facts["area_mm2"]

    def gain(n):
        return 100 * (efficiency("kermani-8p-ko4", n) / efficiency("sequential", n) - 1)

    assert TABLE["group_throughput_gbps"]["zhang-4p"] == pytest.approx(2.69, abs=0.005)
    assert 12.8 * 30 / message_cycles("zhang-4p", 30).latency == pytest.approx(14.77, abs=0.005)
    single = [
        message_cycles("zhang-4p", n, 1).latency / message_cycles("zhang-4p", n).latency
        for n in (4, 100)
    ]
    assert single == pytest.approx([1.05, 2.70], abs=0.005)
    assert [gain(2**32), gain(1024)] == pytest.approx([51.6, 48.1], abs=0.05)
    implied = {k: published.references_per_instruction(r, 19) for k, r in published.TABLE_1.items()}
    assert implied["AES"] > 2
    assert implied["bitcount"] < 0.07


@pytest.mark.parametrize("q", [1, 2, 4, 8, 16])
def test_zhangs_engine_takes_its_formula(q):
    for n in range(1, 41):
        cycles = 4 + 12 + math.ceil(n / q) + int(math.log2(q))
        assert message_cycles("zhang-4p", n, q)[:2] == (cycles, cycles)


def test_every_preset_has_a_source_and_marks_what_it_assumes():
    for name, engine in PRESETS.items():
        marked = {*engine.facts["assumed"], *engine.facts.get("measured", [])}
        assert engine.facts["source"]
        assert marked <= {*engine.timing, "clock_mhz"}
        if name not in ("zhang-4p", "xts-4p", "iterative-ctr", "unrolled-prince", "none"):
            assert "timestamp_cycles" in marked


@pytest.mark.parametrize("name", TABLE.index)
def test_every_preset_charges_its_latency_on_both_hosts(row, guest, backend, name):
    settings = {"engine": name, "scheme": TABLE["mode"][name], "accounting": "engine-only"}
    result = row(
        guest("reader"), {"guard": settings, "dcache.size": "1MiB"}, args=["50"], backend=backend
    )
    added = result["protected_cycles"] - result["baseline_cycles"]
    cycles = TABLE["group_cycles"][name]
    if TABLE["mode"][name] in ("ctr", "prince"):
        # All but the XOR runs beside the line's 18 cycles in memory.
        cycles = max(1, cycles - 18)
    assert added == cycles * result["guard_fills"]


def test_the_software_presets_hold_what_is_measured(backend):
    measured = measure_software(backend).set_index("primitive")
    assert list(measured["measured_cycles"]) == list(measured["preset_cycles"])
    assert PRESETS["aes-offload"].timing["multiply_cycles"] == measured["measured_cycles"]["ghash"]


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"scheme": "ccm", "engine": "zhang-4p"}, "needs AES in counter mode with a CBC-MAC"),
        ({"scheme": "gcm", "engine": "compact-ccm"}, "needs AES in counter mode with a GHASH"),
        ({"scheme": "xts", "engine": "sequential"}, "inverse cipher"),
        ({"scheme": "ctr", "engine": "unrolled-prince"}, "no authenticator, but .* has PRINCE"),
        ({"scheme": "ascon", "engine": "zhang-4p"}, "needs the Ascon permutation"),
        ({"scheme": "ascon", "verify": "speculative"}, "verify must be blocking"),
        ({"scheme": "ascon", "key": "ab" * 32}, "only a 128-bit key"),
        ({"scheme": "prince", "key": "ab" * 24}, "only a 128-bit key"),
        ({"engine": "keysynth-4p", "on_overflow": "rekey"}, "cannot change its key"),
        ({"lanes": 3}, "power of two"),
    ],
)
def test_what_an_engine_cannot_do_is_refused_with_the_reason(settings, reason):
    with pytest.raises(cryptoguard.InputError, match=reason):
        resolve({"guard": settings})


def test_energy_is_from_a_papers_power_or_else_from_the_steps(row, saved):
    result = row("ecc", {"guard.engine": "sequential"})
    groups = result["guard_fills"] + result["dcache_writebacks"]
    assert result["engine_energy_nj"] == pytest.approx(groups * 5 * 19.6 / 568)
    # A line is four blocks, and a tag takes one more of AES.
    assert row("ecc")["engine_energy_nj"] == pytest.approx(groups * (5 * 0.1651 + 4 * 0.0577))
    own = saved('base = "zhang-4p"\ncipher_pj = 1000\nhash_pj = 0', "own.toml")
    assert row("ecc", {"guard.engine": own})["engine_energy_nj"] == pytest.approx(groups * 5)
    assert math.isnan(row("ecc", {"guard.engine": "software"})["engine_energy_nj"])
    assert math.isnan(
        row("ecc", {"guard.engine": "sequential", "guard.lanes": 8})["engine_energy_nj"]
    )


def test_a_user_adds_an_engine_in_a_file(cli, row, tmp_path):
    file = tmp_path / "my engine.toml"
    file.write_text('base = "zhang-4p"\naes_cycles = 20\npipelined = true\nclock_mhz = 500')
    listed = cli.json("engines", file)[-1]
    assert (listed["name"], listed["group_cycles"], listed["issue_cycles"]) == ("my engine", 27, 3)
    assert (listed["throughput_gbps"], listed["slices"]) == (pytest.approx(256), None)
    result = row("ecc", {"guard.engine": file})
    assert result["added_engine_cycles"] == 27 * result["guard_fills"]

    file.write_text("lanes = 2\naes_cycle = 3")
    assert "did you mean 'aes_cycles'" in cli("engines", file).stderr
