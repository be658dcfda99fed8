"""What real chips have: a guard for each memory, inline tags, one cache, windows and DMA."""

import pytest

import cryptoguard
from cryptoguard.results.designs import Budget, designs
from cryptoguard.settings import guard_parameters, resolve
from firmware_files import FINISH, FLASH, MCU, PSRAM, SRAM, assemble

pytestmark = pytest.mark.filterwarnings("ignore::cryptoguard.CryptoGuardWarning")

#: With this the sensor never falls behind, so all its runs make the same accesses.
ROOMY = MCU | {"dcache.size": "32KiB"}
EACH_ITS_OWN = {"memories.flash.scheme": "ctr", "memories.psram.scheme": "xts"}


def added(result):
    assert result["status"] == "ok", result["message"]
    return result["protected_cycles"] - result["baseline_cycles"]


def reading(tmp_path, start, lines, then="wfi"):
    text = f"""li t0, {start}; li t1, {lines}
        1: lw t2, 0(t0); addi t0, t0, 32; addi t1, t1, -1; bnez t1, 1b; {then}"""
    return assemble(tmp_path / f"{start}-{lines}", text)


def test_each_memory_costs_what_it_does_under_its_scheme_alone(backend, row):
    both = row("rv32/sensor", ROOMY | EACH_ITS_OWN, backend=backend)
    flash, psram = (
        row("rv32/sensor", ROOMY | {"guard.scheme": scheme, "guard.ranges": name})
        for name, scheme in (("flash", "ctr"), ("psram", "xts"))
    )
    assert added(both) == pytest.approx(added(flash) + added(psram), rel=0.001)
    for column in ("guard_fills", "engine_energy_nj"):
        assert both[column] == pytest.approx(flash[column] + psram[column])


def test_a_design_is_as_safe_as_each_of_its_memories(tmp_path, recwarn):
    axes = {"memories.flash.scheme": "ctr", "guard.scheme": "ctr,xts,ascon"}
    results = cryptoguard.sweep(workloads="rv32/sensor", settings=ROOMY | axes, out=tmp_path)
    assert designs(results, Budget(999)).set_index("guard.scheme")["gives"].to_dict() == {
        "ctr": "insecure",
        "xts": "secrecy",
        "ascon": "secrecy, spoof in part, relocate in part, replay in part",
    }
    assert cryptoguard.load_results(tmp_path)["memories.flash.scheme"].eq("ctr").all()


def test_a_memory_may_have_its_own_engine(tmp_path, row):
    program, xts = reading(tmp_path, PSRAM, 200), MCU | {"guard.scheme": "xts"}
    usual, own = (
        added(row(program, xts | each)) for each in ({}, {"memories.psram.engine": "xts-4p"})
    )
    assert usual - own == 200 * 12


def test_an_inline_tag_takes_only_its_beats(backend, tmp_path, row):
    """8 bytes on four wires, at half the core's clock."""
    program, ascon = reading(tmp_path, FLASH + 4096, 300), MCU | {"guard.scheme": "ascon"}
    inline, free = (
        row(program, ascon | {"guard.mac_place": place, "guard.mac_bytes": 8}, backend=backend)
        for place in ("inline", "ecc")
    )
    assert added(inline) - added(free) == inline["guard_fills"] * 16 * 2
    assert inline["tag_traffic_bytes"] == inline["guard_fills"] * 8
    assert inline["offchip_bytes"] == (12 << 20) // 32 * 8


def test_memory_that_is_never_written_has_no_timestamps():
    def on_chip(ranges):
        return resolve(MCU | {"guard.scheme": "ascon", "guard.ranges": ranges}).storage[
            "onchip_bytes"
        ]

    assert on_chip("flash") == 0 < on_chip("psram") == on_chip("all")


def test_code_and_data_push_each_other_out_of_one_cache(backend, tmp_path, row):
    """Each has 12 KiB, and they take turns."""
    text = f"""li s0, 5; 2: li t0, {PSRAM}; li t1, 384
        1: lw t2, 0(t0); addi t0, t0, 32; addi t1, t1, -1; bnez t1, 1b
        .rept 6144; nop; .endr; addi s0, s0, -1; beqz s0, 3f; j 2b; 3: wfi"""
    program = assemble(tmp_path / "p", text)
    one, two = (row(program, MCU | each, backend=backend) for each in ({}, {"icache.size": "16k"}))
    assert (one["dcache.holds"], one["icache_bytes"], two["dcache.holds"]) == ("all", 0, "data")
    assert (one["reads.psram"], two["reads.psram"]) == (5 * 384, 384)


def linked(tmp_path, source, **places):
    sections = " ".join(f".{name} {at:#x} : {{ KEEP(*(.{name}*)) }}" for name, at in places.items())
    return assemble(tmp_path / "p", source, script=f"ENTRY(_start) SECTIONS {{ {sections} }}")


def test_an_elf_may_use_the_esp32_c3s_windows(backend, tmp_path, row):
    text = f"""la t0, answer; lw t1, 0(t0); li t2, 42; bne t1, t2, 1f
        li t0, {SRAM + 64}; sw t2, 0(t0); li t0, 0x40380040; lw t1, 0(t0); bne t1, t2, 1f
        la t0, quick; jr t0; 1: unimp
        .section .rodata; answer: .word 42
        .section .iram, "ax"; quick: {FINISH}"""
    program = linked(tmp_path, text, rodata=0x3C000000, iram=0x4037C000, text=FLASH)
    result = row(program, backend=backend)
    assert (result["status"], result["platform"]) == ("ok", "mcu"), result["message"]
    assert result["guard_fills"] == result["reads.flash"] >= 3


def test_two_sections_in_the_same_bytes_of_ram_are_refused(tmp_path, row):
    text = "wfi; .data; .word 1"
    with pytest.raises(cryptoguard.InputError, match="same bytes of sram, seen through two"):
        row(linked(tmp_path, text, data=SRAM, text=0x40380000), MCU)


LCD = {"dma.lcd.memory": "psram", "dma.lcd.rate": "16MB/s"}


def test_a_stream_moves_its_rate_and_slows_the_core(tmp_path, row):
    program, xts = reading(tmp_path, PSRAM, 3000), MCU | {"guard.scheme": "xts"}
    alone, shared = row(program, xts), row(program, xts | LCD)
    lines = shared["guard_fills"] - alone["guard_fills"]
    assert lines == pytest.approx(shared["protected_cycles"] / 160e6 * 16e6 / 32, rel=0.01)
    assert shared["baseline_cycles"] > 1.5 * alone["baseline_cycles"]
    assert shared["dma_underruns"] == 0


def test_a_stream_on_another_bus_shares_only_the_engine(tmp_path, row):
    program = reading(tmp_path, FLASH + 4096, 3000)
    slow = MCU | {"guard.scheme": "xts", "guard.clock": "40MHz"}
    alone, shared = row(program, slow), row(program, slow | LCD)
    assert shared["baseline_cycles"] == alone["baseline_cycles"]
    assert shared["protected_cycles"] > 1.05 * alone["protected_cycles"]


@pytest.mark.parametrize("write", [False, True])
def test_a_stream_that_tags_starve_meets_no_budget(write, tmp_path):
    """The bus has 32.8 MB/s for bare lines, and less than 22 with their tags."""
    settings = ROOMY | LCD | {"dma.lcd.rate": "28MB/s", "dma.lcd.write": write}
    program = reading(tmp_path, FLASH + 4096, 3000)
    results = cryptoguard.sweep(
        workloads=[program], settings=settings | {"guard.scheme": "prince,gcm"}, out=tmp_path / "o"
    )
    assert list(results["baseline_dma_underruns"]) == [0, 0]
    assert results["dma_underruns"][0] == 0 < results["dma_underruns"][1]
    assert list(cryptoguard.report(results, budget=9999).iloc[:, 0]) == ["prince"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"dma.lcd.memory": "psram"}, "dma.lcd has no rate"),
        (LCD | {"dma.lcd.memory": "sram"}, "unknown off-chip memory 'sram'"),
        (LCD | {"dma.lcd.memory": "flash", "dma.lcd.write": True}, "flash is read-only"),
        (LCD | {"dma.lcd.rate": "16"}, "such as 30MB/s"),
        (LCD | {"dma.lcd.rate": "80 Mb/s"}, "may be bits"),
        (LCD | {"dma.lcd.rate": "9GB/s"}, "more than a line in each cycle"),
        ({"memories.sram.scheme": "xts"}, "sram is on chip"),
        (EACH_ITS_OWN | {"guard.scheme": "ascon"}, "guard.scheme=ascon would protect nothing"),
        ({"memories.flash.alias": 100}, "multiple of 4KiB"),
        ({"dcache.holds": "all", "icache.size": "1k"}, "there is no I-cache"),
        ({"power.active": "3 mA"}, "such as 50mW"),
        ({"platform": "paper", "power.active": 5}, "is for firmware"),
        ({"platform": "modern", "guard.mac_place": "inline"}, "no tag can be inline"),
    ],
)
def test_a_chip_that_cannot_be_gets_its_cause(settings, cause):
    with pytest.raises(cryptoguard.InputError, match=cause):
        resolve(MCU | settings)


def test_a_board_of_the_users_has_no_inline_tags():
    with pytest.raises(cryptoguard.InputError, match="needs a serial memory"):
        guard_parameters({"guard.mac_place": "inline"})


def test_an_attack_is_of_one_guard():
    with pytest.raises(cryptoguard.InputError, match="choose the memories of one with"):
        cryptoguard.attack("rv32/sensor", MCU | EACH_ITS_OWN)
    one = MCU | {"memories.flash.scheme": "ctr", "guard.ranges": "psram", "dcache.size": 1024}
    assert cryptoguard.attack("rv32/sensor", one, kinds="spoof", trials=5)["detected"][0] == 5
