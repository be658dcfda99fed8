"""What common compilers and runtimes produce starts, and gives QEMU's output."""

import shutil
import subprocess
from pathlib import Path

import pytest

import cryptoguard.backends.output
from cryptoguard import CryptoGuardWarning
from cryptoguard.programs import staging

GUESTS = Path(__file__).parents[1] / "guests"
TEXT = "to be or not to be\n"
BITS = ("-static", "-march=rv64gc_zba_zbb_zbs")
QUIET = ("-static", "-w")
CORNERS = ["linux_corners", "signals", "waits"]
RUST = "riscv64gc-unknown-linux-gnu"
TOOLCHAINS = {
    "C, glibc": ["riscv64-linux-gnu-gcc", "-static", "words.c", "-lm"],
    "C, newlib": ["riscv64-unknown-elf-gcc", "words.c", "-lm"],
    "C++, glibc": ["riscv64-linux-gnu-g++", "-static", "words.cc"],
    "Rust, glibc": [
        *("rustc", "words.rs", f"--target={RUST}", "-Ctarget-feature=+crt-static"),
        "-Clinker=riscv64-linux-gnu-gcc",
    ],
}


@pytest.fixture
def output(row, tmp_path):
    def of(program, *args, **options):
        result = row(program, args=args, stdout=tmp_path / "out", **options)
        assert result["status"] == "ok", result["message"]
        return (tmp_path / "out").read_text()

    return of


@pytest.fixture
def under_qemu(qemu, tmp_path):
    return lambda *words: subprocess.check_output(
        [qemu, *words], cwd=tmp_path, input=TEXT, text=True
    )


@pytest.fixture(scope="session", params=["C, musl", *TOOLCHAINS])
def word_counter(request, guest, tmp_path_factory):
    if request.param == "C, musl":
        return guest("words")
    command, program = TOOLCHAINS[request.param], tmp_path_factory.mktemp("built") / "words"
    # A compiler may be there without its library for this target.
    if not shutil.which(command[0]) or subprocess.call([*command, "-o", program], cwd=GUESTS):
        pytest.skip(f"there is no toolchain for {request.param}")
    return program


def test_each_language_and_library(word_counter, output, under_qemu, backend, tmp_path):
    (tmp_path / "in").write_text(TEXT)
    expected = under_qemu(word_counter)
    assert output(word_counter, stdin=tmp_path / "in", backend=backend) == expected != ""


@pytest.mark.quick_in_gem5
@pytest.mark.parametrize("name", ["touchup", "poll", "calls"])
def test_calls_that_runtimes_make(name, guest, output, under_qemu, backend):
    program = guest(name, "glibc")
    # QEMU's standard input is a pipe that has hung up, which poll would report.
    expected = "0\n" if name == "poll" else under_qemu(program)
    assert output(program, backend=backend) == expected


def test_newlibs_open(guest, output, backend, tmp_path):
    (tmp_path / "seven").write_text("7 bytes")
    assert output(guest("open1024"), str(tmp_path / "seven"), backend=backend) == "7 ab -1\n"


def test_hwprobe_knows_the_base_and_no_later_key(guest, output, backend):
    assert output(guest("calls"), "hwprobe", backend=backend) == "0 1 -1 0\n"


def test_a_shared_mapping_is_private_as_in_gem5(guest, output, backend):
    assert output(guest("calls"), "maps", backend=backend) == "b a 7\n"


def test_bit_manipulation(guest, output, under_qemu):
    program = guest("extensions", "glibc", BITS)
    assert output(program) == under_qemu("-cpu", "rv64,zba=true,zbb=true,zbs=true", program)


@pytest.mark.parametrize(
    ("name", "flags", "args", "settings"),
    [
        ("extensions", BITS, [], {}),
        ("extensions", BITS, ["newer"], {}),
        ("mix", ("-static",), [], {"dcache.size": 64}),
        ("mix", ("-static",), [], {"dcache.size": 32, "line": 16, "guard.scheme": "tree"}),
        ("words", ("-static",), ["absent"], {}),
    ],
)
def test_both_hosts_agree(row, guest, gem5, tmp_path, name, flags, args, settings):
    program = guest(name, "musl" if name == "words" else "glibc", flags)
    figures = ["instructions", "baseline_cycles", "protected_cycles"]
    ours, theirs = (
        list(row(program, settings, args=args, backend=host, stdout=tmp_path / host)[figures])
        for host in ("builtin", "gem5")
    )
    assert ours == theirs
    assert (tmp_path / "builtin").read_text() == (tmp_path / "gem5").read_text()


def test_split_stores_through_a_cache_of_one_line(guest, output, under_qemu):
    program = guest("mix", "glibc")
    assert output(program, settings={"dcache.size": 64}) == under_qemu(program)


def test_a_store_that_faults_on_two_pages(row, guest, backend):
    program = guest("splitfault.S", "glibc", ("-static", "-nostdlib"))
    assert row(program, backend=backend)["baseline_cycles"] == 7386


def test_an_unknown_extension_is_named(row, guest):
    assert "of V, the vector extension" in row(guest("masked", "glibc"))["message"]
    assert "of Zicbom" in row(guest("cbo", "glibc"))["message"]


def test_the_advice_for_a_missing_call_works(row, guest, backend):
    neither = row(guest("misbehave"), args=["syscall"], backend=backend)["message"]
    assert neither.endswith("build the program without it")
    piped = row(guest("calls"), args=["pipe"], backend=backend)
    assert piped["status"] == "ok" if backend == "gem5" else "--backend gem5" in piped["message"]


def test_a_guest_that_prints_without_end(row, guest, backend, monkeypatch):
    for module in (staging, cryptoguard.backends.output):
        monkeypatch.setattr(module, "MAX_PRINTED_BYTES", 2 << 20)
    result = row(guest("calls"), args=["print"], backend=backend)
    assert result["status"] == "output-limit"
    assert "more than 2MiB" in result["message"]


@pytest.mark.parametrize("libc", ["musl", "glibc"])
@pytest.mark.parametrize("name", ["lock", "scratch_file", "enter", "folders"])
def test_files_directories_and_locks(name, libc, guest, output, under_qemu, backend):
    assert output(guest(name, libc), backend=backend) == under_qemu(guest(name, libc))


@pytest.mark.quick_in_gem5
def test_descriptors_limits_and_signals(guest, output, under_qemu, backend):
    program = guest("linux_calls", "glibc", QUIET)
    assert output(program, backend=backend) == under_qemu(program)


# QEMU 7 takes what follows musl's struct sigaction for its mask.
@pytest.mark.parametrize(
    ("name", "libc"),
    [*((name, "glibc") for name in CORNERS), ("linux_corners", "musl"), ("waits", "musl")],
)
def test_buffers_devices_signals_and_waits(name, libc, guest, output, under_qemu, backend, saved):
    program = guest(name, libc, QUIET)
    assert output(program, stdin=saved(TEXT), backend=backend) == under_qemu(program)


@pytest.mark.parametrize("name", CORNERS)
def test_both_hosts_give_those_calls_the_same_cycles(name, row, guest, gem5, saved):
    figures = ["instructions", "baseline_cycles", "protected_cycles"]
    ours, theirs = (
        list(row(guest(name, "glibc", QUIET), stdin=saved(TEXT), backend=host)[figures])
        for host in ("builtin", "gem5")
    )
    assert ours == theirs


def test_handlers_run_on_an_out_of_order_core(guest, output, under_qemu, backend):
    program = guest("signals", "glibc", QUIET)
    assert output(program, settings={"cpu": "o3"}, backend=backend) == under_qemu(program)


def test_a_signal_with_no_handler_ends_the_run(row, guest, backend, tmp_path):
    program = guest("signals", "glibc", QUIET)
    result = row(program, args=["end"], backend=backend, stdout=tmp_path / "out")
    assert (result["status"], result["message"]) == ("aborted", "the program raised signal 12")
    # SIGUSR1, and the SIGTERM of its sa_mask.
    assert "blocked 4200, before 0," in (tmp_path / "out").read_text()


def test_a_wait_that_nothing_can_end_ends_the_run(row, guest, backend):
    result = row(guest("waits", "glibc", QUIET), args=["for ever"], backend=backend)
    assert result["status"] == "deadlock"
    assert "nothing can wake it: thread 100 waits" in result["message"]


@pytest.mark.parametrize("cpu", ["timing", "o3"])
def test_threads_wait_for_times_and_signals(guest, output, under_qemu, gem5, cpu):
    program, settings = guest("waiting_threads", "glibc"), {"cores": 2, "cpu": cpu}
    assert output(program, settings=settings, backend="gem5") == under_qemu(program)


def test_a_copy_that_frees_pages_leaves_the_others_alone(row, guest, gem5):
    result = row(guest("frees"), {"cores": 2}, backend="gem5")
    assert result["status"] == "ok", result["message"]


def test_a_load_address_is_ignored(guest, output, under_qemu, backend, tmp_path):
    program = guest("load_address", "glibc", ("-static", "-Wl,--section-start=.table=0x800000"))
    moving = ["riscv64-linux-gnu-objcopy", "--change-section-lma", ".table+0x100000"]
    subprocess.run([*moving, program, tmp_path / "moved"], check=True)
    assert output(tmp_path / "moved", backend=backend) == under_qemu("moved") == "20480\n"


def test_a_directory_among_the_arguments_can_be_listed(
    guest, output, backend, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    Path("three").mkdir()
    for name in "abc":
        Path("three", name).touch()
    assert output(guest("listdir"), "three", backend=backend) == "3\n"


def test_a_guests_tmp_is_its_own(guest, output, backend, tmp_path):
    (tmp_path / "w.toml").write_text(f'program = "{guest("folders")}"\nargs = ["{tmp_path}"]')
    if not tmp_path.is_relative_to("/tmp"):
        pytest.skip("pytest keeps its files elsewhere than in /tmp")
    assert output(tmp_path / "w.toml", backend=backend) == "0\n"


def test_a_path_that_is_denied_gives_a_warning(guest, row, tmp_path):
    (tmp_path / "w.toml").write_text(f'program = "{guest("folders")}"\nargs = ["/etc/hosts"]')
    with pytest.warns(CryptoGuardWarning, match="it was denied /etc/hosts"):
        assert row(tmp_path / "w.toml")["status"] == "ok"


def test_a_call_that_is_faked_is_in_the_row_also_after_a_resume(guest, backend, tmp_path):
    (tmp_path / "w.toml").write_text(f'program = "{guest("calls")}"\nargs = ["maps"]')
    for _ in range(2):
        with pytest.warns(CryptoGuardWarning, match="shared mapping.*MADV_DONTNEED"):
            cryptoguard.sweep(workloads=tmp_path / "w.toml", backend=backend, out=tmp_path / "o")
    assert "shared mapping" in cryptoguard.load_results(tmp_path / "o")["notices"][0]


@pytest.mark.parametrize("libc", ["musl", "glibc"])
def test_a_plain_program_has_no_notice(guest, row, backend, libc):
    assert row(guest("scratch_file", libc), backend=backend)["notices"] == ""


def test_the_corners_of_floating_point(guest, output, under_qemu):
    minima, fused = guest("snan_minmax"), guest("fused")
    assert output(minima).split()[1::2] == ["2.5"] * 4
    assert output(fused).split()[1::2] == ["10"] * 8
    assert [output(minima), output(fused)] == [under_qemu(minima), under_qemu(fused)]


@pytest.mark.parametrize("scheme", ["none", "gcm"])
@pytest.mark.parametrize(
    "caches", [{}, {"icache.size": 0}, {"icache.size": 64}, {"dcache.size": 0}], ids=str
)
def test_constants_in_a_line_of_code(row, guest, gem5, scheme, caches):
    """An L1 that holds a line delays the other's read of it."""
    program = guest("tiny", "glibc", ("-static", "-nostdlib"))
    figures = ["baseline_cycles", "protected_cycles", "added_waiting_cycles"]
    settings = {**caches, "guard.scheme": scheme}
    ours, theirs = (
        list(row(program, settings, backend=b)[figures].fillna(0)) for b in ("builtin", "gem5")
    )
    assert ours == theirs
    assert scheme != "none" or ours == [ours[0], ours[0], 0]
