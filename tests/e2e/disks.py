"""Small disks of the tests' own, which can fill up and lose power.

They are mounted in a mount namespace of this process, so no other sees them or outlives them.
"""

import contextlib
import ctypes
import errno
import fcntl
import functools
import os
import struct
import subprocess

import pytest

MIB = 1 << 20
LIBC = ctypes.CDLL(None, use_errno=True)
CLONE_NEWNS = 0x20000
EXT4_IOC_SHUTDOWN, WITHOUT_FLUSHING = 0x8004587D, struct.pack("I", 2)
WRITE_AND_WAIT = 7


def succeeds(*words):
    return subprocess.run(words, check=False).returncode == 0


@functools.cache
def may_mount():
    return LIBC.unshare(CLONE_NEWNS) == 0 and succeeds("mount", "--make-rslave", "/")


class Disk:
    """`kind` is tmpfs or ext4."""

    def __init__(self, folder, kind, size):
        self.path = folder / "disk"
        self.image = folder / "disk.img"
        self.path.mkdir()
        if kind == "tmpfs":
            self.source = ["-t", "tmpfs", "-o", f"size={size}", "tmpfs"]
        else:
            self.image.touch()
            os.truncate(self.image, size)
            eager = "lazy_itable_init=0,lazy_journal_init=0"
            assert succeeds("/sbin/mkfs.ext4", "-q", "-b4096", "-m0", "-E", eager, self.image)
            # Nothing is made durable unasked: by the journal's timer, or as a favour to a rename.
            self.source = ["-o", "loop,commit=600,noauto_da_alloc", self.image]

    def __enter__(self):
        if not may_mount() or not succeeds("mount", *self.source, self.path):
            pytest.skip("mounting a disk is not allowed here: it needs root, and loop devices")
        return self

    def __exit__(self, *_):
        succeeds("umount", "--lazy", self.path)
        self.image.unlink(missing_ok=True)

    @property
    def free(self):
        facts = os.statvfs(self.path)
        return facts.f_bavail * facts.f_frsize

    def fill(self, leaving=0):
        """Another program takes all the room but `leaving` bytes, which may give some back."""
        with open(self.path / "filler", "ab") as filler:
            for step in (MIB, 4096):
                try:
                    while leaving == 0 or self.free >= leaving + step:
                        os.posix_fallocate(filler.fileno(), filler.seek(0, os.SEEK_END), step)
                except OSError as error:
                    assert error.errno == errno.ENOSPC
            if self.free < leaving:
                filler.truncate(filler.seek(0, os.SEEK_END) - leaving + self.free)

    def empty(self):
        (self.path / "filler").unlink()

    def write_back_some(self, chance):
        """Lets a random part of what is not synced reach the disk, as a kernel may at any time."""
        for path in sorted(self.path.rglob("*")):
            if path.is_file():
                with path.open("rb") as file:
                    for page in range(0, path.stat().st_size, 4096):
                        if chance.random() < 0.5:
                            span = ctypes.c_int64(page), ctypes.c_int64(4096)
                            LIBC.sync_file_range(file.fileno(), *span, WRITE_AND_WAIT)
        with open(self.path / "journal", "wb", buffering=0) as file:
            file.write(b"commits the journal, and so every name and length")
            os.fsync(file.fileno())

    def lose_power(self):
        """Drops all that has not reached the disk, and mounts what is left."""
        with contextlib.ExitStack() as stack:
            stack.callback(os.close, root := os.open(self.path, os.O_RDONLY))
            fcntl.ioctl(root, EXT4_IOC_SHUTDOWN, WITHOUT_FLUSHING)
        assert succeeds("umount", self.path)
        assert succeeds("mount", *self.source, self.path)


def move_store(hymet, folder):
    hymet.store = folder
    hymet.env["HYMET_STORE"] = str(folder)
