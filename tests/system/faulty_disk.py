"""A disk under a daemon's state folder that can fill up, fail, stall and lose its power."""
import contextlib
import os
import shutil
import subprocess
from pathlib import Path


def build_library(folder):
    library = folder / "faulty_disk.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, Path(__file__).with_suffix(".c"),
                    "-ldl"], check=True)
    return library


def mix(synced, written, dice):
    sizes = sorted([len(synced), len(written)])
    size = dice.choice([*sizes, dice.randint(*sizes)])
    versions = [version.ljust(size, b"\0") for version in (synced, written)]
    return b"".join(dice.choice(versions)[at:at + 512] for at in range(0, size, 512))[:size]


class FaultyDisk:
    """Give a daemon `env`."""

    def __init__(self, library, state):
        self.state, self.folder = state, state.with_name("disk")
        self.folder.mkdir()
        asan = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
        self.env = {"LD_PRELOAD": str(library), "FAULTY_DISK": str(self.folder),
                    "FAULTY_STATE": str(state.resolve()), "ASAN_OPTIONS": asan}

    @contextlib.contextmanager
    def being(self, fault):
        """Writes fail if it is "full". Syncs fail if it is "broken", and wait if "stalled"."""
        (self.folder / fault).touch()
        try:
            yield
        finally:
            (self.folder / fault).unlink()

    @property
    def syncs(self):
        return (self.folder / "syncs").stat().st_size

    def cut_power(self, dice=None):
        """For a daemon that is dead. A file keeps what was synced, under the name that it had when
        its folder was. With `dice`, any of the sectors that were written since may be left too."""
        files = {}
        for line in (self.folder / "names").read_text().splitlines():
            inode, name = line.split(" ", 1)
            synced, whole = self.folder / f"file{inode}", self.folder / f"link{inode}"
            files[name] = synced.read_bytes() if synced.exists() else b""
            if dice and whole.exists():
                files[name] = mix(files[name], whole.read_bytes(), dice)
        for folder in (self.state, self.folder):
            shutil.rmtree(folder)
            folder.mkdir()
        for name, contents in files.items():
            path = self.state / name
            path.write_bytes(contents)
            inode = path.stat().st_ino
            (self.folder / f"file{inode}").write_bytes(contents)
            os.link(path, self.folder / f"link{inode}")
            with (self.folder / "names").open("a") as names:
                print(inode, name, file=names)
