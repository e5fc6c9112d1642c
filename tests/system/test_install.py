"""What `make install`, `make dist` and `make deb` give, used from outside the checkout."""
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import Daemon
from manual import block_with
from test_web import LISTEN, fetch

ROOT = Path(__file__).parents[2]
# Not the flags of the make that runs these tests.
CLEAN = {name: value for name, value in os.environ.items()
         if name not in ("MAKEFLAGS", "MFLAGS", "BUILD", "CC", "CFLAGS", "LDFLAGS")}

pytestmark = pytest.mark.once


def run(*words, cwd=ROOT):
    result = subprocess.run(words, cwd=cwd, env=CLEAN, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


@pytest.fixture(scope="module")
def public():
    """A folder that an ordinary user can enter."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@pytest.fixture(scope="module")
def installed(public):
    run("make", "install", "PREFIX=/opt/a", f"DESTDIR={public}/with space")
    return public / "with space/opt/a"


def serves_the_demo(prefix, log):
    """Gives the viewer's page."""
    program = log.with_suffix(".sh")
    as_nobody = "setpriv --reuid=65534 --regid=65534 --clear-groups" if os.getuid() == 0 else ""
    program.write_text(f'#!/bin/sh\ncd /\nexec {as_nobody} "{prefix}/bin/animd" "$@"\n')
    program.chmod(0o755)
    daemon = Daemon(program, prefix / "share/animd/examples/demo.lua", log, listen=LISTEN)
    try:
        client = daemon.connect()
        assert "hero" in client.call("world.get")["actors"]
        url = client.call("character.describe", character="mannequin")["model_url"]
        assert fetch(daemon, url).body[:4] == b"glTF"
        return fetch(daemon, "/").body
    finally:
        assert daemon.stop() == 0


def test_an_ordinary_user_serves_the_installed_demo(installed, tmp_path):
    assert b"animd" in serves_the_demo(installed, tmp_path / "log")
    unit = (installed / "lib/systemd/system/animd.service").read_text()
    assert "ExecStart=/opt/a/bin/animd serve" in unit
    assert "DeviceAllow=char-drm rw" in unit and "PrivateDevices" not in unit


def embeds_the_demo(prefix, folder):
    """Follows docs/embedding.md, with no checkout in reach."""
    shutil.copytree(prefix / "share/animd/examples", folder / "examples")
    (folder / "prefix").symlink_to(prefix)
    output = run("env", f"PKG_CONFIG_PATH={folder}/prefix/lib/pkgconfig",
                 f"LD_LIBRARY_PATH={folder}/prefix/lib", "sh", "-ec",
                 block_with("docs/embedding.md", "cc embed.c").text, cwd=folder / "examples")
    assert re.search(r"^event \d+:hero:step:0 null$", output, re.M)
    assert re.search(r"^head is 1\.\d\d m up$", output, re.M)


def test_the_c_example_builds_against_the_installed_library(installed, tmp_path):
    embeds_the_demo(installed, tmp_path)
    assert len((ROOT / "examples/embed.c").read_text().splitlines()) < 60


def test_the_man_page_has_every_command_and_option(installed):
    page = (installed / "share/man/man1/animd.1").read_text().replace("\\-", "-")
    commands = re.findall(r"^  (\w+) ", run(installed / "bin/animd", "--help"), re.M)
    assert re.findall(r"^\.SS (\w+)", page, re.M) == commands
    for command in commands:
        for option in re.findall(r"^  (-\S+)", run(installed / "bin/animd", command, "-h"), re.M):
            assert f"\\fB{option}" in page


@pytest.mark.parametrize("words, offered", [
    ("se", ["serve"]), ("serve --tls", ["--tls-cert", "--tls-key"]),
    ("serve --limit lua", ["lua-memory="]), ("serve dem", [])])
def test_bash_completes(installed, words, offered):
    script = f"""source "$1/share/bash-completion/completions/animd"
        COMP_WORDS=(animd {words}) COMP_CWORD={len(words.split())}
        _animd "$1/bin/animd"; echo "${{COMPREPLY[@]}}" """
    assert run("bash", "-c", script, "-", installed).split() == offered


def test_uninstall_removes_its_own_files_and_no_others(tmp_path):
    (tmp_path / "bin").mkdir(mode=0o700)
    (tmp_path / "bin/other").touch()
    run("make", "install", f"PREFIX={tmp_path}")
    assert (tmp_path / "bin").stat().st_mode & 0o777 == 0o700
    run("make", "uninstall", f"PREFIX={tmp_path}")
    assert [path.name for path in tmp_path.rglob("*") if not path.is_dir()] == ["other"]
    assert not list(tmp_path.rglob("animd"))


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("dpkg-deb"), reason="needs Debian's tools")
def test_the_debian_package_serves_the_demo_and_the_viewer(public, tmp_path):
    run("make", "deb")
    [package] = (ROOT / "build").glob("animd_*.deb")
    assert "libuv1" in run("dpkg-deb", "--field", package, "Depends")
    run("dpkg-deb", "--extract", package, public / "deb")
    assert len(serves_the_demo(public / "deb/usr", tmp_path / "log")) > 100_000
    embeds_the_demo(public / "deb/usr", tmp_path)


@pytest.mark.slow
def test_a_clone_makes_a_tarball_that_builds_with_its_viewer(public, tmp_path):
    run("git", "clone", "--quiet", ROOT.as_uri(), tmp_path / "clone")
    run("make", "dist", cwd=tmp_path / "clone")
    [tarball] = (tmp_path / "clone/build").glob("animd-*.tar.gz")
    run("tar", "xf", tarball, cwd=tmp_path)
    [source] = tmp_path.glob("animd-*")
    run("make", "-j2", "install", f"PREFIX={public}/clone", cwd=source)
    shutil.rmtree(source)
    assert len(serves_the_demo(public / "clone", tmp_path / "log")) > 100_000
