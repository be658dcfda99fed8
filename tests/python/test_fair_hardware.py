"""A platform gives every scheme like hardware, and leaves it what makes it that scheme."""

import warnings

import pytest

import cryptoguard
from cryptoguard.programs.catalog import KERNELS, MEMORY_BOUND, RV32_PREFIX
from cryptoguard.settings import declared, guard_parameters, resolve

pytestmark = pytest.mark.filterwarnings("ignore::cryptoguard.CryptoGuardWarning")

SCHEMES = sorted({*declared.SCHEMES, *declared.PRESETS} - {"none"})
OUT_OF_ORDER = ("modern", "server", "micro2018")


def point_of(platform, scheme, **more):
    # The addresses of zhang have 32 bits.
    small = {"memory.size": "4GiB"} if platform in OUT_OF_ORDER else {}
    return resolve({"platform": platform, "guard.scheme": scheme, **small, **more})


def guard_of(platform, scheme, **more):
    return point_of(platform, scheme, **more).guard


@pytest.mark.parametrize("platform", OUT_OF_ORDER)
def test_every_scheme_has_one_aes_time_and_keeps_up_with_each_channel(platform):
    keys = ("aes_cycles", "lanes", "issue_cycles", "engines")
    found = {tuple(guard_of(platform, scheme)[key] for key in keys) for scheme in SCHEMES}
    assert found == {(12, 4, 1, "per-channel")}


def test_on_a_microcontroller_the_aes_schemes_have_one_core_and_overlap_the_bus():
    keys = ("aes_cycles", "aes_interval", "lanes", "pipelined", "overlap")
    of_aes = set(SCHEMES) - {"ascon", "prince"}
    found = {tuple(guard_of("mcu", scheme)[key] for key in keys) for scheme in of_aes}
    assert found == {(12, 12, 1, False, True)}
    for scheme, engine in (("ascon", "iterative-ascon"), ("prince", "unrolled-prince")):
        assert resolve({"platform": "mcu", "guard.scheme": scheme}).engine.name == engine


def test_a_scheme_with_its_own_engine_is_compared_with_one_that_has_the_platforms(tmp_path):
    settings = {"platform": "mcu", "measure": "100k", "guard.scheme": ["xts", "prince", "ascon"]}
    results = cryptoguard.sweep(workloads="rv32/sensor", settings=settings, out=tmp_path)
    assert cryptoguard.report(results, baseline="xts").notna().all(axis=None)


def test_the_papers_platform_keeps_the_papers_engine():
    point = resolve()
    assert (point.engine.name, point["guard.engines"], point["frames"]) == (
        "zhang-4p",
        1,
        "ordered",
    )


def test_an_engine_that_is_named_keeps_its_own_rate():
    named = guard_of("micro2018", "gcm", **{"guard.engine": "compact-gcm"})
    assert (named["issue_cycles"], named["aes_cycles"]) == (0, 55)
    own = resolve({"platform": "modern", "guard.scheme": "xts", "guard.engine": "own"})
    assert own.engine.name == "xts-4p"


@pytest.mark.parametrize("platform", [*OUT_OF_ORDER, "mcu", "virt"])
def test_no_preset_changes_what_a_scheme_is(platform):
    for scheme in SCHEMES:
        on_it, alone = guard_of(platform, scheme), guard_of("paper", scheme)
        assert not point_of(platform, scheme).caution
        for key in ("mac_place", "mac_bytes", "cache_macs", "counters", "verify"):
            assert on_it[key] == alone[key], (scheme, key)


def test_a_users_board_gets_the_engines_of_the_presets():
    for scheme in SCHEMES:
        ours, preset = guard_parameters({"guard.scheme": scheme}), guard_of("modern", scheme)
        for key in ("aes_cycles", "lanes", "issue_cycles", "engines", "engine_mode"):
            assert ours[key] == preset[key]


def test_a_stream_costs_little_under_xts_and_under_morphable(row):
    settings = {"platform": "modern", "cores": 4, "measure": "300k"}
    for scheme in ("xts", "morphable"):
        assert -1 < row("triad:8MiB", settings | {"guard.scheme": scheme})["overhead_pct"] < 6


@pytest.mark.parametrize("scheme", ["xts", "tdx"])
def test_a_prefetcher_hides_the_decryption_of_a_models_weights(row, guest, scheme):
    settings = {"platform": "modern", "guard.scheme": scheme}
    usual = row(guest("weights"), settings)
    without = row(guest("weights"), settings | {"l2.prefetcher": "none"})
    assert usual["overhead_pct"] < without["overhead_pct"] / 2


def test_the_prefetcher_serves_each_of_several_copies(row, backend):
    settings = {"platform": "modern", "cores": 4, "guard.scheme": "none", "measure": "20k"}
    usual, without = (
        row("stencil:256KiB", settings | more, backend=backend)["baseline_cycles"]
        for more in ({}, {"l2.prefetcher": "none"})
    )
    assert usual < 0.7 * without


def test_a_preset_loses_its_prefetcher_with_its_l2():
    assert resolve({"platform": "modern", "l2.size": 0})["l2.prefetcher"] == "none"


def test_sgx_pays_for_the_macs_that_synergy_keeps_in_ecc_bits(row):
    settings = {"platform": "micro2018", "l2.size": "256KiB", "measure": "50k"}
    sgx, synergy = (
        row("zipf:4MiB", settings | {"guard.scheme": s}) for s in ("sgx-mee", "synergy")
    )
    assert sgx["tag_traffic_bytes"] > 0 == synergy["tag_traffic_bytes"]
    assert sgx["overhead_pct"] > synergy["overhead_pct"] + 20


def test_code_is_charged_by_default(row):
    settings = {"guard.accounting": "engine-only", "icache.size": "1KiB"}
    usual, data = row("fft", settings), row("fft", settings | {"guard.protect": "data"})
    code_fills = usual["guard_fills"] - usual["dcache_fills"]
    assert code_fills > 1000
    assert usual["added_engine_cycles"] - data["added_engine_cycles"] == 19 * code_fills


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("memory", "ddr4"),
        ("memory", "sdram"),
        ("memory.latency", "500ns"),
        ("memory.bus_bytes", "8B"),
        ("memory.size", "1GiB"),
    ],
)
def test_a_chip_refuses_a_setting_that_no_memory_would_take(key, value):
    with pytest.raises(cryptoguard.InputError, match=f"so leave out {key}={value};"):
        cryptoguard.run("rv32/sensor", {"platform": "mcu", key: value})


def test_a_chips_memory_with_no_timing_of_its_own_takes_the_platforms():
    point = resolve({"platform": "virt", "memory": "sdram", "memory.latency": 9})
    assert point["memories.ram.latency"] == 9


def test_ddr5_has_the_rows_of_its_data_sheet(row):
    """Tags break into a stream's rows, and more so the shorter those are."""
    settings = {"platform": "modern", "memory": "ddr5", "cores": 4, "measure": "400k"}
    usual = row("triad:4MiB", settings)
    stock = row("triad:4MiB", settings | {"memory.part": "stock"})
    assert usual["baseline_cycles"] < stock["baseline_cycles"]
    assert usual["protected_cycles"] < stock["protected_cycles"]


@pytest.mark.parametrize(
    ("workload", "settings"),
    [
        *((name, {}) for name in KERNELS),
        *((f"{name}:4MiB", {"platform": "modern", "measure": "200k"}) for name in MEMORY_BOUND),
        ("gups:16MiB", {"platform": "micro2018", "measure": "50k"}),
        *((RV32_PREFIX + name, {"platform": "mcu"}) for name in ("patricia", "fft")),
        (RV32_PREFIX + "sensor", {"platform": "mcu", "dcache.size": "32KiB"}),
    ],
)
def test_a_bundled_workload_gets_no_warning_of_its_presets_defaults(workload, settings):
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        cryptoguard.run(workload, settings)
    # That tells of the program, and no default of a chip should make it miss.
    assert [each for each in said if "memory is hardly used" not in str(each.message)] == []
