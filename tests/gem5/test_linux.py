"""Linux boots behind the guard, and leaves no plaintext in memory."""

import gzip
import json
import os
import shutil
import subprocess

import pytest
from elftools.elf.elffile import ELFFile

from cryptoguard.backends.gem5.stats import read_dump


@pytest.fixture
def boot(simulate, guest, tmp_path):
    images = [os.environ.get(f"CRYPTOGUARD_{name}") for name in ("LINUX", "OPENSBI")]
    if not all(images) or not shutil.which("mke2fs"):
        pytest.skip("it needs CRYPTOGUARD_LINUX, CRYPTOGUARD_OPENSBI and mke2fs")
    (tmp_path / "root" / "dev").mkdir(parents=True)
    shutil.copy(guest("init", "glibc"), tmp_path / "root" / "init")
    root, disk = tmp_path / "root.img", tmp_path / "disk.img"
    subprocess.run(["mke2fs", "-q", "-t", "ext2", "-d", tmp_path / "root", root, "4M"], check=True)
    disk.write_bytes(bytes(8 << 20))
    script = "tests/gem5/scripts/linux.py"
    return lambda cpu, guard: simulate(script, *images, root, disk, cpu, json.dumps(guard))


def blocks(data):
    return {data[start : start + 16] for start in range(0, len(data), 16)} - {bytes(16)}


@pytest.mark.parametrize(
    ("cpu", "scheme"), [("atomic", "none"), ("timing", "gcm"), ("timing", "tree")]
)
def test_linux_reaches_user_space_and_does_dma(boot, cpu, scheme):
    done = boot(cpu, {"scheme": scheme})
    assert done.returncode == 0, done.stderr[-2000:]
    console = (done.outdir / "board.platform.terminal").read_text()
    assert "user space is running, and DMA works" in console
    stats = read_dump(done.outdir / "stats.txt", -1)
    assert (
        sum(stats.matching(r"board\.ide\.disks\.IdeDisk\.dma(Read|Write)Bytes").values()) >= 2 << 16
    )

    (store,) = (done.outdir / "checkpoint").glob("*.pmem")
    memory = gzip.decompress(store.read_bytes())
    with open(os.environ["CRYPTOGUARD_LINUX"], "rb") as file:  # noqa: PTH123
        loads = ELFFile(file).iter_segments("PT_LOAD")
        kernel = set().union(*(blocks(each.data()) for each in loads))
    seen = len(kernel & blocks(memory))
    # `none` shows that the search would find plaintext.
    assert seen > len(kernel) / 2 if scheme == "none" else seen == 0
    assert (b"the secret number" in memory) == (scheme == "none")
