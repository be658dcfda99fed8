"""Bare-metal programs: their instructions, machine mode, the devices, and the ways to end."""

import random
import shutil
from pathlib import Path

import pytest

import cryptoguard
from cryptoguard.programs.catalog import KERNELS
from firmware_files import (
    FINISH,
    FLASH,
    MCU,
    PSRAM,
    SEMIHOST,
    SRAM,
    VIRT,
    assemble,
    build,
    under_qemu,
)

pytestmark = pytest.mark.filterwarnings("ignore::cryptoguard.CryptoGuardWarning")

FIGURES = ["instructions", "baseline_cycles", "protected_cycles", "dcache_fills", "ending"]
FIGURES += ["dcache_writebacks", "dcache_reads", "added_engine_cycles", "interrupts", "regions"]
FIGURES += ["protected_region_percentiles", "protected_interrupt_percentiles", "overloaded"]


@pytest.fixture(scope="module", params=[32, 64])
def machine(request, tmp_path_factory):
    source = shutil.copy(
        Path(__file__).parents[1] / "guests" / "machine.c", tmp_path_factory.mktemp("machine")
    )
    return request.param, build(source, request.param, "virt")


@pytest.fixture
def printed(row, tmp_path):
    def run(program, settings, **options):
        result = row(program, settings, stdout=tmp_path / "out", **options)
        assert result["status"] == "ok", result["message"]
        return (tmp_path / "out").read_bytes()

    return run


def test_machine_mode_and_the_devices_are_qemus(machine, backend, printed, system_qemu):
    bits, program = machine
    expected = under_qemu(system_qemu[bits], program)
    assert b"across lines" in expected
    assert printed(program, VIRT, backend=backend).decode() == expected.decode()


def random_rv32(rng):
    """Each result goes to the UART. The assembler shortens whatever it can."""
    binary = "add sub sll slt sltu xor srl sra or and mul mulh mulhsu mulhu div divu rem remu "
    binary += "sh1add sh2add sh3add andn orn xnor min minu max maxu rol ror bclr bext binv bset"
    unary = "clz ctz cpop sext.b sext.h zext.h orc.b rev8"
    atomic = "amoadd.w amoswap.w amoxor.w amomin.w amomaxu.w"
    edges = [0, 1, -1, 31, 32, 2**31 - 1, -(2**31)]

    def one_of(words):
        return rng.choice(words.split())

    yield "li s0, 0x80100000; mv sp, s0; li s1, 0x10000000; li t0, 0x2000; csrs mstatus, t0"
    for _ in range(3000):
        for register in ("a0", "a1"):
            values = [rng.choice(edges), rng.getrandbits(32), rng.getrandbits(rng.randrange(1, 32))]
            yield f"li {register}, {rng.choice(values)}"
        base, at = one_of("s0 sp"), 8 * rng.randrange(16)
        small = rng.randrange(-2048, 2048) >> rng.randrange(8)
        instructions = [
            *[f"{one_of(binary)} a0, a0, a1"] * 5,
            f"{one_of(unary)} a0, a0",
            f"{one_of('addi slti sltiu xori andi')} a0, a0, {small}",
            f"{one_of('slli srli srai rori bseti bexti')} a0, a0, {small % 32}",
            f"{one_of('blt bge bltu bgeu')} a0, a1, 1f; not a0, a0; 1:",
            f"{one_of('sb sh sw')} a0, {at}({base}); {one_of('lb lhu lh lw')} a0, {at}(s0)",
            f"{one_of(atomic)} a0, a1, (s0)",
            f"sw a0, {at}(s0); flw fa0, {at}({base}); fsw fa0, 4({base}); lw a0, 4(s0)",
            "fcvt.d.wu fa0, a0; fcvt.d.w fa1, a1; fadd.d fa0, fa0, fa1; fcvt.wu.d a0, fa0",
            "jal 1f; 1: mv a0, ra",
            f"auipc a0, {rng.getrandbits(20)}",
        ]
        yield rng.choice(instructions)
        # The last byte shows whether the register holds its sign as it must.
        yield "sltz a1, a0; .rept 4; sb a0, 0(s1); srli a0, a0, 8; .endr; sb a1, 0(s1)"
    yield FINISH


def test_random_rv32_instructions_give_qemus_results(tmp_path, printed, system_qemu):
    program = assemble(tmp_path / "p", "\n".join(random_rv32(random.Random(1))), chip="virt")
    expected = under_qemu(system_qemu[32], program)
    assert len(expected) == 5 * 3000
    assert printed(program, VIRT) == expected


@pytest.mark.parametrize("name", KERNELS)
def test_a_kernel_gives_the_same_answer_as_firmware(name, kernel_output, printed):
    assert printed(f"rv32/{name}", MCU).decode() == kernel_output(name)


def test_the_sensor_gives_the_sums_that_python_does(printed):
    state, last, changes, digest = 1, [0] * 1024, [0] * 1024, 0
    for sample in list(range(1024)) * 24:
        state = (state * 6364136223846793005 + 1442695040888963407) % 2**64
        value = (state >> 52) * ((state >> 52) + 4096) // 512
        changes[sample] += abs(value - last[sample])
        last[sample] = value
    for change in changes:
        digest = (digest * 1000003 + change) % 2**64
    assert (
        printed("rv32/sensor", MCU | {"guard.scheme": "ctr", "dcache.size": "32KiB"})
        == f"sensor missed=0 digest={digest:016x}\n".encode()
    )


HANDLER = "la t0, 9f; csrw mtvec, t0; {}; .balign 4; 9: j 9b"
TIMER = "li t0, 0x02004000; li t1, 9000; sw t1, 0(t0); li t0, 128; csrw mie, t0"
GOOD_ENDS = {
    f"li a0, 0x18; li a1, 0x20026; {SEMIHOST}": "a semihosted exit",
    FINISH: "finisher",
    "li t0, 1; sw t0, tohost, t1; .data; .globl tohost; tohost: .word 0": "tohost",
    "li a7, 93; li a0, 0; ecall": "ecall",
    "1: j 1b": f"at pc {FLASH:#x} in _start it is in an empty loop",
    f"{TIMER}; 1: nop; wfi; j 1b": "empty loop",
    "csrsi mstatus, 8; wfi": "waits for an interrupt that cannot come",
    "call main; j .; main: li a0, 0; ret": "in _start it is in an empty loop",
    HANDLER.format("ecall"): "empty loop",
    HANDLER.format(f"{TIMER}; csrsi mstatus, 8; 1: j 1b"): "empty loop",
}
BAD_ENDS = {
    "li t0, 0x60004008; lw t1, 0(t0)": ("segfault", "loaded from 0x60004008.*declare it"),
    f"li t0, {FLASH}; sb t1, 9(t0)": ("segfault", f"stored to {FLASH + 9:#x} in flash.*read-only"),
    f"li t0, {FLASH}; amoadd.w t1, t1, (t0)": ("segfault", "atomic.*in flash"),
    "li t0, 0x1234; jr t0": ("segfault", "to 0x1234, where the chip has no memory"),
    "nop; .word 0xffffffff": ("illegal-instruction", "0xffffffff at pc .*no handler"),
    "fadd.s ft0, ft0, ft0": ("illegal-instruction", "no handler"),
    HANDLER.format(".word 0xffffffff"): ("illegal-instruction", "its handler stopped"),
    "la t0, 1f; csrw mtvec, t0; unimp; .balign 4; 1: mret": ("illegal-instruction", "returning"),
    HANDLER.format("ebreak"): ("aborted", "ebreak at pc"),
    f"li t0, {SRAM}; csrw mtvec, t0; ebreak": ("aborted", "ebreak at pc .*no handler"),
    f"li a0, 0x18; li a1, 0x20023; {SEMIHOST}": ("wrong-exit", "status 1"),
    f"li a0, 4; li a1, 8; {SEMIHOST}": ("segfault", "semihosting call points at 0x8"),
    "li t0, 0x60000020; 1: lw t1, 0(t0); beqz t1, 1b": ("stuck", "device at 0x60000020"),
    f"li t0, {PSRAM}; 1: lw t1, 0(t0); beqz t1, 1b": ("stuck", "nothing can end it"),
    "call main; j .; main: li t0, 0x800; csrw mie, t0; csrsi mstatus, 8; 1: wfi; j 1b": (
        "stuck",
        "in main it waits for an interrupt that cannot come",
    ),
    "call main; j .; main: li t0, 0x60000000; li t1, '!'; sb t1, 0(t0); j .": (
        "stuck",
        "halted before main returned.*ends_in=main; the last line that it printed is '!'",
    ),
    f"{TIMER}; csrsi mstatus, 8; call vAssertCalled; vAssertCalled: j .": (
        "aborted",
        "has failed: at pc .* in vAssertCalled",
    ),
    "call main; j .; main: li a0, 3; ret": ("wrong-exit", "status 3"),
    "1: addi t0, t0, 1; j 1b": ("instruction-limit", "still running"),
}


@pytest.mark.parametrize("text", GOOD_ENDS, ids=range(len(GOOD_ENDS)))
def test_a_run_says_how_it_ended(text, backend, tmp_path, row):
    program = assemble(tmp_path / "p", text)
    result = row(program, MCU, backend=backend, max_instructions=1000)
    assert result["status"] == "ok", result["message"]
    assert GOOD_ENDS[text] in result["ending"]
    assert result[FIGURES].equals(row(program, MCU)[FIGURES])


@pytest.mark.parametrize("text", BAD_ENDS, ids=range(len(BAD_ENDS)))
def test_firmware_that_goes_wrong_has_no_figure(text, backend, tmp_path):
    results = cryptoguard.run(
        assemble(tmp_path / "p", text), MCU, backend=backend, max_instructions=270_000
    )
    status, pattern = BAD_ENDS[text]
    assert results["status"][0] == status, results["message"][0]
    assert results["message"].str.contains(pattern)[0], results["message"][0]


def test_a_halt_is_a_good_end_in_a_function_that_is_named(tmp_path, row):
    program = assemble(tmp_path / "p", "call main; j .; main: j .")
    assert row(program, MCU | {"ends_in": "main"})["status"] == "ok"
    with pytest.raises(cryptoguard.InputError, match=r"ends_in: .* did you mean 'main'"):
        row(program, MCU | {"ends_in": "mian"})


def test_firmware_that_never_ends_gets_advice(tmp_path, cli, at_start):
    program = assemble(tmp_path / "p", "1: addi t0, t0, 1; j 1b")
    at_start("from cryptoguard.execution import progress; progress.LOG_SECONDS /= 20")
    with cli.start("run", program, "--set=platform=mcu") as process:
        assert "--set measure=" in process.stderr.readline()


def test_fcsr_is_off_with_the_floats(tmp_path, row):
    """gem5's CPU lets it through."""
    assert row(assemble(tmp_path / "p", "frcsr t0; wfi"), MCU)["status"] == "illegal-instruction"


def test_a_harmless_device_answers_as_it_is_declared(backend, tmp_path, row):
    text = f"li t0, 0x60004000; sw t0, 4(t0); 1: lb t1, 0(t0); bgez t1, 1b; {FINISH}"
    gpio = {"devices": {"gpio": {"start": 0x60004000, "size": 8, "reads": 0x80}}}
    assert row(assemble(tmp_path / "p", text), MCU | gpio, backend=backend)["status"] == "ok"


def test_semihosting_stays_in_the_runs_directory(tmp_path, row):
    name = str(tmp_path / "outside")
    text = f"""li a0, 1; la a1, 1f; {SEMIHOST}; wfi
        .balign 4; 1: .word 2f, 4, {len(name)}; 2: .asciz "{name}" """
    assert "refused a file" in row(assemble(tmp_path / "p", text), MCU)["notices"]
    assert not (tmp_path / "outside").exists()


def test_a_sleep_takes_the_timers_time_and_no_cycles(tmp_path, row, printed):
    text = f"{TIMER}; wfi; rdtime t0; rdcycle t1; li t2, 0x60000000; srli t1, t1, 10; "
    program = assemble(tmp_path / "p", f"{text} sb t0, 0(t2); sb t1, 0(t2); {FINISH}")
    assert list(printed(program, MCU)) == [9000 % 256, 9000 * 16 >> 10]
    assert row(program, MCU)["baseline_cycles"] < 1000


SMALL = {"icache.size": 256, "dcache.size": "1KiB"}
PLATFORMS = [
    {},
    {**SMALL, "guard.scheme": "ascon", "memories.sram.latency": 3},
    {**SMALL, "memories.flash.bus_clock": "70MHz", "memories.psram.protected": False},
    {**SMALL, "guard.scheme": "tree", "guard.cache.size": "1KiB", "guard.reorder": True},
    {"guard.scheme": "ctr", "guard.ranges": "flash", "memories.sram.on_chip": False},
    {"guard.group": 128, "guard.engines": "per-channel", "warmup": 5000, "measure": 50_000},
    {"guard.timestamp_bits": 1, "memories.sram.on_chip": False, **SMALL, "measure": 20_000},
    {"icache.size": 0, "dcache.size": 0, "guard.scheme": "prince", "measure": 40_000},
    {"memories.flash.scheme": "ctr", "memories.psram.scheme": "ascon", "region": "all"},
    {"guard.scheme": "gcm", "guard.mac_place": "inline", "guard.mac_bytes": 8},
    {"guard.scheme": "xts", "guard.protect": "data", "dcache.size": 512, "region": "all"},
    {"guard.scheme": "xts", "dcache.size": "32KiB", "measure": "7.5ms", "region": "all"},
]  # fmt: skip


@pytest.mark.quick
@pytest.mark.parametrize("settings", PLATFORMS, ids=range(len(PLATFORMS)))
def test_both_hosts_give_the_sensor_the_same_cycles(settings, gem5, row):
    ours, theirs = (row("rv32/sensor", MCU | settings, backend=b) for b in ("builtin", "gem5"))
    assert theirs["status"] == "ok", theirs["message"]
    figures = [*FIGURES, "reads.psram", "writes.psram", "tag_traffic_bytes"]
    # Where `measure` stops it, gem5 has sent one more fetch.
    figures += [] if "measure" in settings else ["reads.flash", "icache_hit_pct"]
    assert ours[figures].to_dict() == theirs[figures].to_dict()


@pytest.mark.quick
@pytest.mark.parametrize("on_chip", [False, True])
def test_both_hosts_give_traps_and_interrupts_the_same_cycles(machine, on_chip, gem5, row):
    settings = VIRT | {"memories.spare.start": 0x9000_0000, "memories.spare.size": "4KiB"}
    settings |= {"memories.ram.on_chip": on_chip, "memories.ram.latency": 2}
    ours, theirs = (row(machine[1], settings, backend=b) for b in ("builtin", "gem5"))
    assert theirs["status"] == "ok", theirs["message"]
    assert ours[FIGURES].to_dict() == theirs[FIGURES].to_dict()


@pytest.mark.parametrize(
    "key", ["dcache.write=through", "skip=5", "dma.lcd.memory=psram dma.lcd.rate=1MB/s"]
)
def test_gem5_refuses_by_name_what_it_cannot_do(key, gem5, cli):
    done = cli("run", "rv32/sensor", "--backend=gem5", *(f"--set={each}" for each in key.split()))
    assert done.returncode == 2
    assert key.split("=")[0].removesuffix(".memory") in done.stderr
