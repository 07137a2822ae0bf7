"""Fixtures for the end-to-end tests. Each test runs in a folder of its own."""

import functools
import os
import re
import subprocess
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from clickhouse import Database, Server  # noqa: E402
from disturbances import pytest_runtest_protocol, pytest_terminal_summary  # noqa: E402, F401
from harness import ROOT, WORKLOADS, Profkit, from_conda_forge, need, run  # noqa: E402
from script import Script  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--build-dir", default=ROOT / "build", help="the build to test")
    parser.addoption(
        "--all", action="store_true", help="add the tests that need large tools or take long"
    )


def pytest_runtest_setup(item):
    if item.get_closest_marker("large") and not item.config.getoption("--all"):
        pytest.skip("needs large tools or much time: run ./dev test --all")
    if item.get_closest_marker("root") and os.geteuid() != 0:
        pytest.skip("needs root")


@pytest.fixture(scope="session")
def scratch():
    """A folder for the whole run that an ordinary user can read too."""
    with tempfile.TemporaryDirectory(prefix="profkit-test-", ignore_cleanup_errors=True) as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@pytest.fixture(autouse=True)
def workdir(scratch, monkeypatch):
    # The children of a process that the test has killed may still write for a moment.
    with tempfile.TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as folder:
        os.chmod(folder, 0o777)
        monkeypatch.chdir(folder)
        ours = [name for name in os.environ if name.startswith("CLICKHOUSE_")]
        for variable in ("PROFKIT_PLUGIN_PATH", "DEBUGINFOD_URLS", "NO_COLOR", *ours):
            monkeypatch.delenv(variable, raising=False)
        yield Path(folder)
        os.chdir(scratch)


@pytest.fixture(scope="session")
def sanitizer_logs(scratch):
    """A sanitizer's report ends the process that it is about, and lands in this folder."""
    folder = scratch / "sanitizers"
    folder.mkdir()
    folder.chmod(0o777)
    for variable in ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"):
        os.environ[variable] = f"log_path={folder}/report:halt_on_error=1:abort_on_error=1"
    # Its guess at the thread-local blocks of loaded libraries now and then crashes the leak check.
    os.environ["ASAN_OPTIONS"] += ":intercept_tls_get_addr=0"
    return folder


@pytest.fixture(autouse=True)
def no_sanitizer_report(sanitizer_logs):
    yield
    reports = {path: path.read_text(errors="replace") for path in sanitizer_logs.iterdir()}
    for path in reports:
        path.unlink()
    # The leak check says this of a process that a test kills while it is being checked.
    said = re.sub(
        r"==\d+==Unable to get registers from thread \d+\.\n", "", "".join(reports.values())
    )
    assert not said, said


@pytest.fixture(scope="session")
def build_dir(request):
    return (
        request.config.invocation_params.dir / request.config.getoption("--build-dir")
    ).resolve()


@pytest.fixture(scope="session")
def profkit(scratch, build_dir):
    """The build, installed and then moved."""
    run("cmake", "--install", build_dir, "--prefix", scratch / "installed")
    c_flags = re.search(
        r"^CMAKE_C_FLAGS:\w+=(.*)", (build_dir / "CMakeCache.txt").read_text(), re.M
    )
    return Profkit((scratch / "installed").rename(scratch / "moved"), c_flags[1])


@pytest.fixture(scope="session")
def shared():
    """Reference material that is not part of the project, such as real recordings."""
    if not os.environ.get("PROFKIT_SHARED"):
        pytest.skip("PROFKIT_SHARED does not name the folder of reference material")
    return Path(os.environ["PROFKIT_SHARED"])


@pytest.fixture(scope="session")
def program(scratch):
    """program("spin.c", "-O2") builds a file of tests/workloads, once. Do not change the result."""
    built = {}

    def build(source, *flags, compiler="gcc"):
        key = (source, flags, compiler)
        if key not in built:
            folder = Path(tempfile.mkdtemp(dir=scratch))
            folder.chmod(0o755)
            output = folder / Path(source).stem
            run(compiler, WORKLOADS / source, "-o", output, *(flags or ("-O2", "-g")), cwd=folder)
            built[key] = output
        return built[key]

    return build


@pytest.fixture(scope="session")
def plugin(scratch, profkit):
    """plugin("faulty", "-DCRASHES") builds a file of tests/plugins in a folder of its own, once."""

    @functools.cache
    def build(name, *flags):
        folder = Path(tempfile.mkdtemp(dir=scratch))
        folder.chmod(0o755)
        source = ROOT / "tests" / "plugins" / f"{name}.c"
        options = ["-shared", "-fPIC", "-D_GNU_SOURCE", "-I", profkit.prefix / "include", *flags]
        run("gcc", *options, source, "-o", folder / f"{name}.so")
        return folder / f"{name}.so"

    return build


@pytest.fixture
def script(profkit, plugin):
    """script() begins a profile whose every record the test chooses."""
    return lambda *functions, **options: Script(profkit, plugin("script"), functions, **options)


@pytest.fixture
def spawn():
    """Starts background processes, and ends them with the test."""
    started = []

    def start(*command, **options):
        options.setdefault("stdin", subprocess.DEVNULL)
        started.append(subprocess.Popen([str(part) for part in command], **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def cgroup():
    """An empty cgroup. List it before `spawn`, so that its processes end first."""
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    roots = [m[1] for m in mounts if m[2] == "cgroup" and "perf_event" in m[3]]
    roots += [m[1] for m in mounts if m[2] == "cgroup2"]
    if not roots or not os.access(roots[0], os.W_OK):
        pytest.skip("no cgroup can be made here")
    folder = Path(roots[0]) / f"profkit-test-{os.getpid()}"
    (folder / "inner").mkdir(parents=True)
    yield folder
    (folder / "inner").rmdir()
    folder.rmdir()


@pytest.fixture(scope="module")
def server():
    with tempfile.TemporaryDirectory() as folder, Server(folder) as started:
        yield started


@pytest.fixture
def fleet(server):
    return Database(server)


@pytest.fixture(scope="module")
def chromium():
    need("chromium", "chromedriver")
    pytest.importorskip("selenium")
    from browser import Browser

    started = Browser("--force-prefers-reduced-motion")
    yield started
    started.close()


@pytest.fixture(scope="module")
def firefox(scratch):
    need("firefox-esr")
    geckodriver = from_conda_forge("geckodriver", "geckodriver")
    pytest.importorskip("selenium")
    from browser import Firefox

    started = Firefox(geckodriver, Path(tempfile.mkdtemp(dir=scratch)) / "firefox.log")
    yield started
    started.close()


@pytest.fixture
def browser(request):
    """Whatever a test does, the console stays empty and nothing is fetched. See `everywhere`."""
    kind = getattr(request, "param", "chromium")
    chosen = request.getfixturevalue("firefox" if kind == "firefox" else "chromium")
    chosen.resize(*((390, 844) if kind == "phone" else (1280, 800)))
    chosen.prefer("light")
    yield chosen
    assert chosen.complaints() == []
