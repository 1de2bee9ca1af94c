"""Linux namespaces, for a disk that can be filled and a network that leads nowhere."""

import shlex
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.app.support.programs import program

# 0x8914 is SIOCSIFFLAGS, and 1 is IFF_UP.
_LOOPBACK_UP = "import fcntl, socket, struct; fcntl.ioctl(socket.socket(), 0x8914, struct.pack('16sH22x', b'lo', 1))"


@contextmanager
def _namespace(kind, set_up):
    script = f"{shlex.join(map(str, set_up))} && echo done && exec cat"
    command = [program("unshare"), "--map-root-user", kind, "sh", "-c", script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("this user may not make namespaces")
        yield [program("nsenter"), f"--target={holder.pid}", "--user", kind, "--preserve-credentials"], holder.pid


@contextmanager
def small_disk(folder, size_mib):
    """Yields the command prefix that sees a small file system at `folder`, and a path to that from outside."""
    folder.mkdir()
    with _namespace("--mount", ["mount", "-t", "tmpfs", "-o", f"size={size_mib}m", "tmpfs", folder]) as (prefix, pid):
        yield prefix, Path(f"/proc/{pid}/root{folder}")


@contextmanager
def read_only(folder):
    """Yields a command prefix that cannot write to `folder`, even as root."""
    with _namespace("--mount", ["mount", "--bind", "--read-only", folder, folder]) as (prefix, _):
        yield prefix


@contextmanager
def no_network():
    """Yields a command prefix. Commands run with it share a loopback interface, and have no other."""
    with _namespace("--net", [sys.executable, "-c", _LOOPBACK_UP]) as (prefix, _):
        yield prefix
