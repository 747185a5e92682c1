"""Finds the names of flags, feature gates and kinds in the memory of a running Go program.

--help omits hidden flags and locked gates. The names found here are only candidates. program.py
confirms them by running the program, and configs.py by finding their types.
"""

import fcntl
import os
import re
import select
import subprocess
from array import array
from collections.abc import Iterator
from pathlib import Path

FLAG = re.compile(rb"[a-z][a-z0-9_.-]*")
GATE = re.compile(rb"[A-Z][A-Za-z0-9]{2,}")
VERSION = re.compile(rb"v\d+((alpha|beta)\d+)?")
PAGE = 4096


class Heap:
    """A memory snapshot of `program --help`, taken while it blocks on a full output pipe."""

    def __init__(self, program: Path) -> None:
        reader, writer = os.pipe()
        fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, PAGE)
        child = subprocess.Popen([program, "--help"], stdout=writer, stderr=writer)
        try:
            while select.select([], [writer], [], 0)[1] and child.poll() is None:
                select.select([], [], [], 0.02)
            self.regions = list(read_regions(child.pid, program))
        finally:
            child.kill()
            child.wait()
            os.close(reader)
            os.close(writer)

    def text(self, address: int, length: int) -> bytes:
        for start, data, _ in self.regions:
            if 0 <= address - start < len(data):
                return data[address - start : address - start + length]
        return b""

    def strings(self, pattern: re.Pattern[bytes]) -> Iterator[tuple[str, int, "array[int]"]]:
        """Yields each matching Go string: its text, its header's address and the next 6 words."""
        for start, data, is_heap in self.regions:
            words = array("Q", data if is_heap else b"")
            for index in range(len(words) - 8):
                if 0 < words[index + 1] < 100 and words[index] > PAGE:
                    text = self.text(words[index], words[index + 1])
                    if pattern.fullmatch(text):
                        yield text.decode(), start + 8 * index, words[index + 2 : index + 8]

    def flags(self, has_shorthands: bool) -> set[str]:
        """Finds flag structs by their layout: name, shorthand (pflag only), usage text, value."""
        usage = 2 if has_shorthands else 0
        return {
            name
            for name, _, rest in self.strings(FLAG)
            if (rest[1] <= 1 or not has_shorthands)
            and rest[usage + 1] < 1 << 16 < min(rest[usage + 2 : usage + 4])
        }

    def gates(self, listed: set[str]) -> set[str]:
        """Finds names stored near the `listed` gates, which may be keys of the same Go map."""
        names = [(name, address // 2048) for name, address, _ in self.strings(GATE)]
        near = {block + step for name, block in names if name in listed for step in (-1, 0, 1)}
        return {name for name, block in names if block in near}

    def kinds(self) -> set[tuple[str, str, str]]:
        """Finds GroupVersionKind structs, which are the keys of the program's API schemes."""
        found = set()
        for group, _, rest in self.strings(FLAG):
            version, kind = (self.text(rest[at], min(rest[at + 1], 100)) for at in (0, 2))
            if VERSION.fullmatch(version) and GATE.fullmatch(kind):
                found.add((group, version.decode(), kind.decode()))
        return found


def read_regions(pid: int, program: Path) -> Iterator[tuple[int, bytes, bool]]:
    """Yields (address, bytes, is_heap) for the program's mapped file and its anonymous memory."""
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            addresses, permissions, _, _, _, *file = line.split(maxsplit=5)
            start, end = (int(address, 16) for address in addresses.split("-"))
            is_heap = not file or file[0].startswith("[anon")
            if permissions.startswith("r") and (is_heap or file == [str(program.resolve())]):
                data = os.pread(memory.fileno(), end - start, start)
                if data.strip(b"\0"):
                    yield start, data, is_heap
