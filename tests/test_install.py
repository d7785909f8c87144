"""The install script against a server on 127.0.0.1, and the generated reference."""

import functools
import hashlib
import http.server
import os
import subprocess
import sys
import tarfile
import threading

import pytest

from support.paths import REPOSITORY


@pytest.fixture
def release(mcall):
    """A directory with an archive laid out as scripts/package does, and its server."""
    rustc = subprocess.check_output(["rustc", "-vV"], text=True)
    name = "mcall-" + rustc.split("host: ")[1].split()[0]
    directory = mcall.root / "release"
    directory.mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=directory)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.archive, server.checksum = directory / f"{name}.tar.gz", directory / f"{name}.tar.gz.sha256"
        with tarfile.open(server.archive, "w:gz", compresslevel=0, dereference=True) as archive:
            archive.add(mcall.binary, f"{name}/mcall")
            archive.add(REPOSITORY / "docs/mcall.1", f"{name}/mcall.1")
        server.digest = hashlib.sha256(server.archive.read_bytes()).hexdigest()
        server.checksum.write_text(f"{server.digest}  {server.archive.name}\n")
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def install(mcall, *words):
    result = mcall(REPOSITORY / "scripts/install.sh", *words, program="sh")
    assert os.listdir(mcall.env["TMPDIR"]) == []
    return result


def test_it_installs_a_working_command_and_its_manual(mcall, release):
    assert "PATH" in install(mcall, release.url).ok().stdout
    installed = mcall.home / ".local/bin/mcall"
    mcall("example", "add", "a=5", "b=3", program=installed).prints("8\n")
    assert (mcall.home / ".local/share/man/man1/mcall.1").exists()
    # Again, while the daemon runs from that file.
    install(mcall, release.url + "/").ok()
    assert os.listdir(installed.parent) == ["mcall"]


def test_a_given_digest_and_prefix(mcall, release):
    prefix = mcall.root / "a b"
    install(mcall, "--prefix", prefix, "--sha256", "0" * 64, release.url).fails(1, "checksum")
    release.checksum.unlink()
    install(mcall, "--prefix", prefix, "--sha256", release.digest.upper(), release.url).ok()
    mcall("--version", program=prefix / "bin/mcall").ok()


@pytest.mark.parametrize(
    ("damage", "fact"),
    [
        (lambda release: release.archive.write_bytes(release.archive.read_bytes() + b"\0"), "checksum"),
        (lambda release: release.checksum.write_text(""), "checksum"),
        (lambda release: release.checksum.unlink(), ".sha256"),
        (lambda release: release.archive.unlink(), "cannot download"),
        (lambda release: setattr(release, "url", release.archive.parent.as_uri()), "HTTPS"),
    ],
)
def test_what_is_not_verified_is_not_installed(mcall, release, damage, fact):
    old = mcall.write(mcall.home / ".local/bin/mcall", "the old one")
    damage(release)
    install(mcall, release.url).fails(1, fact)
    assert old.read_text() == "the old one"


def test_the_reference_and_the_man_page_are_current(mcall):
    mcall(REPOSITORY / "scripts/write_reference.py", mcall.binary, mcall.cwd, program=sys.executable).prints("")
    for name in ("reference.md", "mcall.1"):
        is_current = (REPOSITORY / "docs" / name).read_text() == (mcall.cwd / name).read_text()
        assert is_current, f"docs/{name} is out of date: run scripts/write_reference.py {mcall.binary}"
