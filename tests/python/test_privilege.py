"""User mode, PMP, the PLIC, HTIF and newer extensions: firmware runs as itself, or not at all."""

import random

import pytest

import cryptoguard
from firmware_files import FINISH, MCU, PSRAM, SEMIHOST, VIRT, assemble, under_qemu

pytestmark = pytest.mark.filterwarnings("ignore::cryptoguard.CryptoGuardWarning")

SMALL_CORE = "rv32imac_zicsr"
#: s1 is the UART. The handler prints each cause, and goes on after the instruction.
START = """li s1, 0x10000000; li sp, 0x80100000; la t0, handler; csrw mtvec, t0; j begin
    .balign 4; handler: csrr t5, mcause; sb t5, 0(s1)
    csrr t5, mepc; addi t5, t5, 4; csrw mepc, t5; mret
    .option norvc; begin:"""
TO_USER = "li t0, 0x1800; csrc mstatus, t0; la t0, 8f; csrw mepc, t0; mret; 8:"
ALLOW_ALL = "li t0, -1; csrw pmpaddr3, t0; li t0, 0x1f000000; csrs pmpcfg0, t0"
SHOW = ".rept 4; sb {0}, 0(s1); srli {0}, {0}, 8; .endr"


@pytest.fixture
def as_in_qemu(backend, tmp_path, row, system_qemu):
    """What a program prints, which must be the same here and there."""

    def run(text, arch=SMALL_CORE, features=""):
        program = assemble(tmp_path / "p", f"{START}\n{text}\n{FINISH}", chip="virt", arch=arch)
        expected = under_qemu(system_qemu[32], program, "-cpu", f"rv32{features}")
        result = row(program, VIRT, backend=backend, stdout=tmp_path / "out")
        assert result["status"] == "ok", result["message"]
        assert (tmp_path / "out").read_bytes() == expected
        return list(expected)

    return run


def test_user_mode_has_its_own_causes(as_in_qemu):
    text = f"ecall; {ALLOW_ALL}; {TO_USER} ecall; csrr t0, mstatus; mret"
    assert as_in_qemu(text) == [11, 8, 2, 2]


def test_random_pmp_entries_deny_what_qemu_does(as_in_qemu):
    rng, base, lines = random.Random(3), 0x80200000, []
    kinds = [0x08, 0x18, 0x08]
    for entry, offset in enumerate((0x1000, 0x4000 + 0xFFF, 0x8000)):
        lines.append(f"li t0, {base + offset >> 2}; csrw pmpaddr{entry}, t0")
    # The first holds the code and the devices too, so it allows all.
    rights = [7, rng.choice([0, 1]), 3]
    config = sum(
        (kind | right) << 8 * i for i, (kind, right) in enumerate(zip(kinds, rights, strict=True))
    )
    lines += [f"li t0, {config}; csrw pmpcfg0, t0", TO_USER]
    for _ in range(200):
        access = rng.choice(["lw t1, 0(t0)", "sw t1, 0(t0)"])
        lines.append(f"li t0, {base + 4 * rng.randrange(0x2800)}; {access}; sb zero, 0(s1)")
    assert set(as_in_qemu("\n".join(lines))) == {0, 5, 7}


def test_a_misaligned_atomic_goes_to_the_handler(backend, tmp_path, row):
    text = f"{START} addi t0, sp, 2; amoadd.w t1, t1, (t0); lr.w t1, (t0); {FINISH}"
    program = assemble(tmp_path / "p", text, chip="virt")
    assert row(program, VIRT, backend=backend, stdout=tmp_path / "out")["status"] == "ok"
    assert list((tmp_path / "out").read_bytes()) == [6, 4]


def test_the_uart_interrupts_through_the_plic(as_in_qemu):
    text = """la t0, 1f; csrw mtvec, t0
        li s2, 0x0c000000; li s3, 0x0c200000; li t0, 1; sw t0, 40(s2); sw zero, 0(s3)
        li t1, 0x0c002000; li t0, 1 << 10; sw t0, 0(t1)
        li t0, 0x5a; sb t0, 7(s1); lbu t0, 7(s1); sb t0, 0(s1)
        li t0, 2; sb t0, 1(s1); li t0, 0x800; csrw mie, t0; csrsi mstatus, 8; wfi; j .
        .balign 4; 1: csrr t0, mcause; lw t1, 4(s3); sb zero, 1(s1); sw t1, 4(s3)
        sb t0, 0(s1); sb t1, 0(s1)"""
    assert as_in_qemu(text) == [0x5A, 11, 10]


def test_zbkb_and_zbc_give_qemus_results(as_in_qemu):
    rng = random.Random(5)
    names = [f"{each} a0, a0, a1" for each in ("pack", "packh", "clmul", "clmulh", "clmulr")]
    names += [f"{each} a0, a0" for each in ("brev8", "zip", "unzip")]
    text = "\n".join(
        f"li a0, {rng.getrandbits(32)}; li a1, {rng.getrandbits(32)}; {each}; {SHOW.format('a0')}"
        for each in names * 10
    )
    assert len(as_in_qemu(text, f"{SMALL_CORE}_zbkb_zbc", ",zbkb=true,zbc=true")) == 4 * 80


def test_zcmp_does_what_its_expansion_does(backend, tmp_path, row):
    text = f"""li s2, 0x10000000; li sp, 0x80100000; li t0, 0x2000; csrs mstatus, t0
        li a0, 20; li a1, 21; li s0, 1; li s1, 2; call f
        .irp r, a0, s0, s1, s3, s4, sp; sb \\r, 0(s2); .endr; {FINISH}
        f: cm.push {{ra, s0-s1}}, -32; cm.mvsa01 s0, s1; mv s3, s0; mv s4, s1
        cm.popretz {{ra, s0-s1}}, 32"""
    program = assemble(tmp_path / "p", text, chip="virt", arch="rv32imafc_zicsr_zcmp")
    assert row(program, VIRT, backend=backend, stdout=tmp_path / "out")["status"] == "ok"
    assert list((tmp_path / "out").read_bytes()) == [0, 1, 2, 20, 21, 0]


@pytest.mark.parametrize("extension", ["zve32x", "zcmt", "zknd", "xtheadba"])
def test_an_extension_that_the_core_lacks_is_refused_by_name(extension, tmp_path, row):
    program = assemble(tmp_path / "p", "wfi", arch=f"{SMALL_CORE}_{extension}")
    with pytest.raises(cryptoguard.InputError, match=f"built for .*{extension}.*which the core"):
        row(program, MCU)


@pytest.mark.parametrize(
    ("name", "writes", "reads"), [("clean", 1, 1), ("flush", 1, 2), ("inval", 1, 2)]
)
def test_a_cache_block_operation_reaches_memory(name, writes, reads, backend, tmp_path, row):
    text = f"li t0, {PSRAM}; sw t0, 0(t0); cbo.{name} (t0); lw t1, 0(t0); {FINISH}"
    program = assemble(tmp_path / "p", text, arch=f"{SMALL_CORE}_zicbom")
    result = row(program, MCU, backend=backend)
    assert (result["writes.psram"], result["reads.psram"]) == (writes, reads)
    assert result["protected_cycles"] == row(program, MCU)["protected_cycles"]


HOST_WORDS = """.data; .balign 64; .globl tohost, fromhost; tohost: .8byte 0; fromhost: .8byte 0
    request: .8byte 64, 1; .4byte text, 0; .8byte 2; text: .ascii "ok" """
ANSWERED = "1: lw t0, 8(s0); beqz t0, 1b; sw zero, 8(s0); sw zero, 12(s0)"


@pytest.mark.parametrize("bits", [32, 64])
def test_htif_prints_and_exits(bits, backend, tmp_path, row):
    """A character has its low bit set, as an exit does, and RV32 stores that half first."""
    text = f"""la s0, tohost; la t0, request; sw t0, 0(s0); sw zero, 4(s0); {ANSWERED}
        li t0, '!'; sw t0, 0(s0); li t0, 0x01010000; sw t0, 4(s0); 1: lw t0, 0(s0); bnez t0, 1b
        li t0, 1; sw t0, 0(s0); sw zero, 4(s0); j .
        {HOST_WORDS}"""
    program = assemble(tmp_path / "p", text, bits, "virt")
    result = row(program, backend=backend, stdout=tmp_path / "out")
    assert (result["status"], result["ending"]) == ("ok", "an exit through tohost")
    assert (tmp_path / "out").read_bytes() == b"ok!"


def test_rv64_that_could_not_end_as_a_process_is_firmware(tmp_path, row):
    assert row(assemble(tmp_path / "p", FINISH, 64, "virt"))["platform"] == "virt"


def test_semihosting_renames_a_file_and_names_the_heap(as_in_qemu):
    def call(number, block):
        return f"li a0, {number}; la a1, {block}; {SEMIHOST}; snez a0, a0; sb a0, 0(s1)"

    calls = [(1, "made"), (0x0F, "names"), (0x0E, "names"), (0x0E, "new"), (0x0D, "temporary")]
    text = f"""{"; ".join(call(*each) for each in calls)}
        li a0, 0x16; la a1, info; {SEMIHOST}
        lw t0, heap; la t1, heap; sltu t0, t1, t0; sb t0, 0(s1)
        .pushsection .data; .balign 4; made: .word 1f, 4, 1; names: .word 1f, 1; new: .word 2f, 1
        temporary: .word room, 0, 200; info: .word heap; heap: .zero 16; room: .zero 200
        1: .asciz "a"; 2: .asciz "b"; .popsection"""
    assert as_in_qemu(text) == [1, 0, 1, 0, 0, 1]


def test_a_peripherals_register_reads_back(backend, tmp_path, row):
    text = "li t0, 0x60004000; li t1, 2; sw t1, 0(t0); 1: lw t2, 0(t0); bne t1, t2, 1b"
    result = row(assemble(tmp_path / "p", f"{text}; csrr t0, 0x7e2; {FINISH}"), backend=backend)
    assert result["status"] == "ok", result["message"]
    assert "peripheral at 0x60004000" in result["notices"]
