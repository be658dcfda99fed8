"""A chip's memories: their timing, their names in results, and platform files that are wrong."""

import random
import re

import pytest

import cryptoguard
from cryptoguard.results.columns import CAUSES
from cryptoguard.results.designs import Budget, designs
from cryptoguard.settings import resolve
from firmware_files import FLASH, MCU, PSRAM, SRAM, assemble

pytestmark = pytest.mark.filterwarnings("ignore::cryptoguard.CryptoGuardWarning")

LINE = 32


def walk(tmp_path, start, count, access="lw"):
    """Touches each of so many lines. Its code is two lines of flash, or fewer."""
    text = f"""li t0, {start}; li t1, {count}
        1: {access} t2, 0(t0); addi t0, t0, {LINE}; addi t1, t1, -1; bnez t1, 1b; wfi"""
    return assemble(tmp_path / f"{start}-{count}-{access}", text)


def added(result):
    assert result["status"] == "ok", result["message"]
    return result["protected_cycles"] - result["baseline_cycles"]


def test_fills_from_flash_gain_the_engines_cycles_and_sram_gains_nothing(backend, tmp_path, row):
    settings = MCU | {"guard.accounting": "engine-only"}
    # One core hashes the line's two blocks. Its key stream is made during the transfer.
    engine = 2 * 12
    for start, fills in ((FLASH + 4096, 1 + 300), (SRAM, 1)):
        result = row(walk(tmp_path, start, 300), settings, backend=backend)
        assert (result["reads.flash"], result["reads.psram"]) == (fills, 0)
        assert added(result) == fills * engine


@pytest.mark.parametrize(
    ("start", "access", "settings", "cycles"),
    [
        # A miss adds 2 cycles, the latency, and the line's beats in cycles of the core.
        (FLASH + 4096, "lw", {}, 2 + 28 + 64 * 2),
        (FLASH + 4096, "lw", {"memories.flash.bus_clock": "70MHz"}, 2 + 28 + 147),
        (PSRAM, "lw", {"memories.psram.bus_bits": 8, "memories.psram.latency": 5}, 2 + 5 + 32 * 2),
        (SRAM, "lw", {"memories.sram.latency": "20ns"}, 3),
        (SRAM, "sw", {"memories.sram.write_latency": 2}, 1),
        (PSRAM, "sw", {"dcache.write": "through"}, 1 + 16 + 8 * 2),
    ],
)
def test_each_memory_takes_its_own_time(start, access, settings, cycles, tmp_path, row):
    def each_access(where, given):
        few, many = (row(walk(tmp_path, where, n, access), MCU | given) for n in (10, 20))
        return (many["baseline_cycles"] - few["baseline_cycles"]) / 10

    assert each_access(start, settings) - each_access(SRAM, {}) == cycles


def test_a_key_stream_hides_behind_a_slow_bus(tmp_path, row):
    program = walk(tmp_path, FLASH + 4096, 100)
    fast = {"memories.flash.bus_bits": 256, "memories.flash.latency": 1}
    slow, quick = (added(row(program, MCU | {"guard.scheme": "ctr"} | each)) for each in ({}, fast))
    assert slow <= 101 < quick / 10


def test_write_through_follows_a_plain_model(tmp_path):
    """The sweep has all these caches behind one filter."""
    rng = random.Random(2)
    accesses = [(rng.random() < 0.4, 4 * rng.randrange(500)) for _ in range(3000)]
    text = "".join(f"{'sw' if write else 'lw'} t1, {at}(t0)\n" for write, at in accesses)
    program = assemble(tmp_path / "p", f"li t0, {PSRAM}\n{text}wfi")
    axes = {"dcache.size": [256, 1024], "dcache.assoc": [1, 4], "dcache.write": ["back", "through"]}
    axes["dcache.holds"] = "data"
    results = cryptoguard.sweep(workloads=[program], settings=MCU | axes, out=tmp_path / "out")
    for result in results.to_dict("records"):
        ways, through = result["dcache.assoc"], result["dcache.write"] == "through"
        sets = [[] for _ in range(result["dcache.size"] // LINE // ways)]
        fills = 0
        for write, at in accesses:
            lines = sets[at // LINE % len(sets)]
            if at // LINE in lines or not (write and through):
                fills += at // LINE not in lines
                lines[:] = [at // LINE, *(each for each in lines if each != at // LINE)][:ways]
        assert result["dcache_fills"] == result["reads.psram"] == fills
        if through:
            stores = sum(write for write, _ in accesses)
            assert result["writes.psram"] == result["read_modify_writes"] == stores


@pytest.mark.parametrize("scheme", ["gcm", "tree", "xts"])
def test_a_linux_program_may_write_through(scheme, row):
    result = row("fft", {"dcache.write": "through", "guard.scheme": scheme})
    assert result["status"] == "ok"
    assert (result["guard_writes"], result["dcache_writebacks"]) == (result["dcache_writes"], 0)


def test_a_sweep_gives_what_single_runs_do_and_is_read_back(tmp_path, row):
    axes = {
        "memories.flash.bus_clock": "40MHz,80MHz",
        "memories.sram.latency": [1, 2],
        "memories.psram.protected": [True, False],
        "guard.group": 64,
    }
    results = cryptoguard.sweep(workloads="rv32/sensor", settings=MCU | axes, out=tmp_path)
    assert results["protected_cycles"].nunique() == 8
    for each in results.to_dict("records"):
        assert added(each) == sum(each[cause] for cause in CAUSES)
        alone = row("rv32/sensor", MCU | {key: each[key] for key in axes})
        assert alone["protected_cycles"] == each["protected_cycles"]
    columns = [*axes, "memories.flash.start", "reads.flash", "ending"]
    assert cryptoguard.load_results(tmp_path)[columns].equals(results[columns])
    again = cryptoguard.sweep(workloads="rv32/sensor", settings=MCU | axes, out=tmp_path)
    assert again.equals(results)


def test_ranges_take_names_and_the_linkers_addresses(row):
    def spans(ranges):
        return resolve(MCU | {"guard.ranges": ranges}).guard["protected_ranges"]

    assert (
        spans("PSRAM + flash") == spans("all") == [(FLASH, FLASH + 2**22), (PSRAM, PSRAM + 2**23)]
    )
    assert spans(f"{PSRAM:#x}:{PSRAM + 64:#x}+flash") == [*spans("flash"), (PSRAM, PSRAM + 64)]
    idle = MCU | {"dcache.size": "32KiB"}
    flash, both = (row("rv32/sensor", idle | {"guard.ranges": each}) for each in ("flash", "all"))
    assert flash["guard_fills"] == flash["reads.flash"]
    assert both["guard_fills"] == both["reads.flash"] + both["reads.psram"]


def test_a_profile_names_objects_and_memories():
    frame = cryptoguard.profile("rv32/sensor", protect="frames")
    whole = frame.attrs["protected_cycles"] - frame.attrs["baseline_cycles"]
    views = {view: rows.set_index("name") for view, rows in frame.groupby("view")}
    assert [rows["added_cycles"].sum() for rows in views.values()] == [whole] * 3
    assert set(views["memory"].index) == {"flash", "psram", "(idle fills and other work)"}
    assert set(views["data"].index[:2]) == {"curve", "frames"}
    assert frame.attrs["guard.ranges"] == f"{PSRAM:#x}:{PSRAM + 25 * 4096:#x}"
    with pytest.raises(cryptoguard.InputError, match="changes lies in no memory that can be"):
        cryptoguard.profile("rv32/sensor", protect="changes")


def test_attacks_on_firmware_are_caught():
    frame = cryptoguard.attack("rv32/sensor", {"dcache.size": 1024}, kinds="spoof", trials=20)
    assert (frame["detected"][0], frame["missed"][0]) == (20, 0)


@pytest.mark.parametrize("scheme", ["ctr", "prince"])
def test_a_scheme_for_read_only_memory_warns_of_writes(scheme, tmp_path):
    settings = MCU | {"guard.scheme": scheme, "guard.ranges": ["flash", "all"]}
    with pytest.warns(cryptoguard.CryptoGuardWarning, match=r"in 1 of 2 rows.*guard.ranges=flash"):
        results = cryptoguard.sweep(workloads="rv32/sensor", settings=settings, out=tmp_path)
    gives = designs(results, Budget(100)).set_index("guard.ranges")["gives"]
    assert gives.to_dict() == {"flash": "secrecy", "all": "insecure"}


FILE = f"""platform = "mcu"
[memories.flash]
start = {FLASH:#x}
size = "4MiB"
[memories.SRAM]
start = {SRAM:#x}
size = "384K"
on_chip = true
"""
PART = "[{}]\nstart = {:#x}\nsize = {}\n"
WRONG = {
    FILE: "section '.psram' lies at 0x48000000:.* in none of the chip's memories: sram",
    FILE + PART.format("memories.rom", FLASH + 4096, 4096): r"flash \(0x42.*\) and rom .* overlap",
    FILE + PART.format("devices.gpio", SRAM, 4): "(gpio|sram) .* overlap",
    FILE + PART.format("memories.rom", 100, 4096): "multiple of 4KiB",
    FILE + "protected = true": "sram is on chip",
    FILE + "latency = 0": "from 1 to 500 cycles",
    FILE + "latancy = 1": "latancy.*latency",
    'platform = "mcu"\nmemories.flash.bus_bits = 8': "no start and no size; a file's memories",
    "[[memories]]\nstart = 0": r"\[memories.NAME\]",
    'guard.ranges = "sram"\n' + FILE: "lies in sram, which is on chip",
    'guard.ranges = "flsh"\n' + FILE: "flsh.*flash",
    'guard.ranges = "0:4096"\n' + FILE: "0x0, and that lies in no memory",
    'guard.ranges = "flash"': "names no memories",
    'cpu = "o3"\n' + FILE: "leave out cpu=o3",
    'memory = "ddr4"\n' + FILE: "leave out memory=ddr4",
    'clock = "1GHz"': "is firmware, so it needs a chip's memories",
    PART.format("memories.ram", 0, 4096) + "on_chip = true": "no memory is protected",
}


@pytest.mark.parametrize("text", WRONG, ids=range(len(WRONG)))
def test_a_bad_platform_file_gets_its_cause(text, saved):
    with pytest.raises(cryptoguard.InputError, match=WRONG[text]):
        cryptoguard.run("rv32/sensor", {"platform": saved(text, "chip.toml")})


def test_a_chip_runs_only_firmware(cli, tmp_path):
    assert "firmware such as rv32/aes" in cli("run", "aes", "--set", "platform=mcu").stderr
    assert "one RISC-V program" in cli("run", "rv32/aes+rv32/fft", "--set", "platform=mcu").stderr
    assert "cannot be recorded" in cli("trace", "rv32/aes", "--out", tmp_path / "t").stderr
    done = cli("run", "rv32/sensor")
    assert "runs on platform=mcu" in done.stderr
    assert re.search("ending +a semihosted exit", done.stdout)
