"""The Debian package, made from the build under test."""

import gzip
import re
from pathlib import Path

import pytest
from harness import ROOT, Profkit, need, run, share

pytestmark = pytest.mark.large


@pytest.fixture(scope="module")
def package(profkit, build_dir, scratch):
    need("dpkg-shlibdeps", "file")
    if "sanitize" in profkit.c_flags:
        pytest.skip("a build with sanitizers is not packaged")
    folder = scratch / "package"
    run("cpack", "--config", build_dir / "CPackConfig.cmake", "-B", folder, umask=0o077)
    (deb,) = folder.glob("profkit_*.deb")
    return deb


@pytest.fixture
def usr(package, workdir):
    run("dpkg", "-x", package, "root")
    return workdir / "root" / "usr"


def field(package, name):
    return run("dpkg-deb", "--field", package, name).stdout.strip()


def packages_in(package, name):
    return {relation.split()[0] for relation in field(package, name).split(",")}


def binaries(usr):
    return [usr / "bin" / "profkit", *usr.rglob("*.so")]


def owner(library):
    return run("dpkg-query", "--search", f"*/{library}").stdout.split(":")[0]


def test_it_says_what_it_is(package, profkit):
    assert field(package, "Package") == "profkit"
    assert field(package, "Version") == profkit("--version").stdout.split()[1]
    assert field(package, "Architecture") == run("dpkg", "--print-architecture").stdout.strip()
    assert re.fullmatch(r"The profkit project <\S+\.invalid>", field(package, "Maintainer"))


def required_links(usr):
    """What readelf says of the binaries, but for optional plugins, which have a note."""
    required = [path for path in binaries(usr) if not Path(f"{path}.note").exists()]
    return run("readelf", "-d", *required).stdout


def test_it_depends_on_exactly_what_is_linked_but_for_optional_plugins(package, usr):
    linked = re.findall(r"\(NEEDED\).*\[(.*)\]", required_links(usr))
    owners = {
        owner(name) for name in set(linked) if not name.startswith(("libc.", "libm.", "libresolv."))
    }
    assert packages_in(package, "Depends") == owners | {"libc6"}


def test_it_names_every_other_library_that_it_uses(package, usr):
    named = re.findall(r"^lib[\w-]+\.so\.\d+$", run("strings", *binaries(usr)).stdout, re.M)
    linked = required_links(usr)
    # libncursesw6 brings libtinfo6.
    used = {owner(name) for name in set(named) if name not in linked} - {"libtinfo6"}
    optional = packages_in(package, "Recommends") | packages_in(package, "Suggests")
    assert used | {"libncursesw6", "valgrind"} <= optional


def test_it_brings_no_ncurses_curl_or_llvm(package):
    known = {}
    listing = run("dpkg-query", "-W", "-f=${Package} ${Pre-Depends},${Depends},${Recommends}\\n")
    for line in listing.stdout.splitlines():
        name, relations = line.split(" ", 1)
        known[name] = set(re.findall(r"(?:^|,) ?([a-z][^ ,:]*)", relations))
    brought = packages_in(package, "Depends") | packages_in(package, "Recommends")
    assert brought <= set(known)
    while more := set().union(*(known.get(name, ()) for name in brought)) - brought:
        brought |= more
    assert {"libelf1", "libgcc-s1"} <= brought
    assert not [name for name in brought if re.search("ncurses|tinfo|curl|llvm", name)]


def test_its_files_are_stripped_and_in_their_places(package, usr):
    for line in run("dpkg", "--contents", package).stdout.splitlines():
        assert re.match(r"(drwxr-xr-x|-rwxr-xr-x|-rw-r--r--) root/root .* \./usr/", line)
    assert ".symtab" not in run("readelf", "-S", *binaries(usr)).stdout
    assert ".debug_info" not in run("readelf", "-S", *usr.rglob("*.a")).stdout
    plugins = [p for p in ROOT.glob("plugins/*/*/CMakeLists.txt") if p.parts[-3] != "common"]
    assert len(list(usr.rglob("*.so"))) == len(plugins)
    assert list(usr.rglob("runtimes/node.preload"))
    assert b".TH PROFKIT" in gzip.decompress((usr / "share/man/man1/profkit.1.gz").read_bytes())
    assert (usr / "share/bash-completion/completions/profkit").is_file()
    assert (usr / "share/doc/profkit/docs/guide.md").is_file()
    unit = (usr / "lib/systemd/system/profkit.service").read_text()
    paths = re.findall(r"=/usr/(\S+)", unit)
    assert len(paths) == 2 and all((usr / path).is_file() for path in paths)


def test_it_profiles_a_program(usr, program):
    profkit = Profkit(usr)
    profkit("record", "--", program("shares.c"), 0.5)
    assert share(profkit.json("report", "--children"), "sixty", "inclusive") == pytest.approx(
        60, abs=8
    )
    profkit("report", "-f", "html")
    assert "<html" in Path("profile.html").read_text()
    config = usr / "share/profkit/configs/count.yaml"
    assert "task-clock" in profkit("run", config, "--", "true").stdout


def test_a_plugin_builds_with_its_sdk_and_installs_where_it_is_found(usr):
    profkit = Profkit(usr)
    folder = profkit.build_plugin(usr / "share/profkit/examples/csv", Path("csv"))
    run("cmake", "--install", folder)
    assert profkit("plugins", "csv").stdout.startswith("exporter csv")
