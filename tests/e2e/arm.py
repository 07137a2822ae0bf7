"""profkit built for arm64 or armhf, and run under Debian's kernel for that in QEMU.

A test module gets a fixture with `from arm import arm  # noqa: F401`, and is marked `large`.
"""

import os
import tempfile
from pathlib import Path

import pytest
from harness import ROOT, WORKLOADS, need, run

GUEST = ROOT / "tools" / "arm-guest"
SLOW = 1800  # seconds, for a first download or a whole build on a busy machine
TRIPLETS = {"arm64": "aarch64-linux-gnu", "armhf": "arm-linux-gnueabihf"}


class Arm:
    """Host and guest both see `folder`, at the same path."""

    def __init__(self, arch, sysroot, folder):
        self.arch = arch
        self.sysroot = sysroot
        self.folder = folder

    def program(self, source, *flags, clang=False):
        """Cross-compiles a file of tests/workloads."""
        output = Path(tempfile.mkdtemp(dir=self.folder)) / Path(source).stem
        triplet = TRIPLETS[self.arch]
        compiler = (
            ("clang", f"--target={triplet}", "-fuse-ld=lld")
            if clang
            else (f"{triplet}-gcc", f"--sysroot={self.sysroot}")
        )
        run(*compiler, WORKLOADS / source, "-o", output, *(flags or ("-O2", "-g")))
        return output

    def shell(self, script, cpus=1, cpu=""):
        """Boots the guest and runs a script under `sh -e`, with profkit and perf on PATH.

        It runs in a new folder, which is returned. Booting takes seconds, so do much at once.
        """
        work = Path(tempfile.mkdtemp(dir=self.folder))
        script = f"export PATH='{self.folder}/profkit/bin':$PATH; cd '{work}'\n{script}"
        settings = {
            "ARM_GUEST_ARCH": self.arch,
            "ARM_GUEST_CPU": cpu,
            "ARM_GUEST_CPUS": str(cpus),
            "ARM_GUEST_TIMEOUT": str(SLOW),
        }
        run(
            GUEST, "run", self.folder, "sh", "-exc", script, env=os.environ | settings, timeout=None
        )
        return work


def prepare(arch, scratch, build_dir, profkit, *options):
    if profkit.c_flags:
        pytest.skip("it has a build of its own, so the plain build's run covers it")
    need("apt-get")
    environment = os.environ | {"ARM_GUEST_ARCH": arch}
    sysroot = Path(run(GUEST, "sysroot", env=environment, timeout=SLOW).stdout.strip())
    build = build_dir / arch
    options += ("-G", "Ninja", "-DBUILD_TESTING=OFF", "-DPROFKIT_WERROR=ON")
    run("cmake", "-S", ROOT, "-B", build, "--toolchain", sysroot / "toolchain.cmake", *options)
    built = run("cmake", "--build", build, status=None, timeout=SLOW)
    assert built.returncode == 0, built.stdout
    folder = Path(tempfile.mkdtemp(dir=scratch))
    run("cmake", "--install", build, "--prefix", folder / "profkit")
    return Arm(arch, sysroot, folder)


@pytest.fixture(scope="session")
def arm(scratch, build_dir, profkit):
    return prepare("arm64", scratch, build_dir, profkit)


@pytest.fixture(scope="session")
def armhf(scratch, build_dir, profkit):
    quicker = "-DCMAKE_C_FLAGS_RELWITHDEBINFO=-O1"
    return prepare("armhf", scratch, build_dir, profkit, quicker)
