"""Reads struct layouts out of a 64-bit little-endian Go program.

No server publishes a schema for its configuration files. But Go keeps a description of every
type that reflection may reach, JSON tags included, even in a stripped program.
"""

import re
import struct
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

# reflect.Kind
BOOL, INTERFACE, MAP, POINTER, SLICE, STRING, STRUCT = 1, 20, 21, 22, 23, 24, 25
INT32, UINT8, UINT32, UINT64 = 5, 8, 10, 11
INTEGERS = range(2, 13)
FLOATS = (13, 14)

TYPE_HEADER_SIZE = 48
FIELD_SIZE = 24
STRUCT_TYPE_SIZE = 80
R_X86_64_RELATIVE, R_AARCH64_RELATIVE = 8, 1027
SHT_RELA, SHT_NOBITS = 4, 8


@dataclass(frozen=True)
class Section:
    kind: int
    address: int
    data: bytes


@dataclass(frozen=True)
class Field:
    json_name: str  # empty where the field is inlined
    type_address: int


def read_sections(elf: bytes) -> dict[str, Section]:
    if elf[:6] != b"\x7fELF\x02\x01":
        raise ValueError("not a 64-bit little-endian ELF program")
    (table,) = struct.unpack_from("<Q", elf, 0x28)
    size, count, names_index = struct.unpack_from("<HHH", elf, 0x3A)
    headers = [struct.unpack_from("<IIQQQQ", elf, table + i * size) for i in range(count)]
    names = headers[names_index][4]
    return {
        elf[names + name : elf.index(b"\0", names + name)].decode(): Section(
            kind, address, elf[offset : offset + length]
        )
        for name, kind, _, address, offset, length in headers
        if address and kind != SHT_NOBITS
    }


class GoProgram:
    def __init__(self, path: Path) -> None:
        self.sections = read_sections(path.read_bytes())
        # A position-independent program keeps its types among the relocated data.
        relocated = ".data.rel.ro.typelink" in self.sections
        links = self.sections[".data.rel.ro.typelink" if relocated else ".typelink"].data
        self.typelinks: list[int] = [offset for (offset,) in struct.iter_unpack("<i", links)]
        self.types_base = self.find_types(self.sections[".data.rel.ro" if relocated else ".rodata"])
        self.relocations: dict[int, int] = {
            address: target
            for section in self.sections.values()
            if section.kind == SHT_RELA
            for address, info, target in struct.iter_unpack("<QQq", section.data)
            if info in (R_X86_64_RELATIVE, R_AARCH64_RELATIVE)
        }

    def find_types(self, section: Section) -> int:
        """Finds where Go's type data starts. A C linker may have put other data before it."""
        for base in range(section.address, section.address + len(section.data), 32):
            # The links are sorted by name, so pointer types (`*T`) come first.
            if all(self.kind(base + offset) == POINTER for offset in self.typelinks[:100]):
                return base
        raise ValueError("the program has no Go type table")

    def read(self, address: int, length: int) -> bytes:
        for section in self.sections.values():
            start = address - section.address
            if 0 <= start < len(section.data):
                return section.data[start : start + length]
        raise ValueError(f"address {address:#x} is outside the program")

    def word(self, address: int) -> int:
        return self.relocations.get(address) or int.from_bytes(self.read(address, 8), "little")

    def counted_text(self, address: int) -> tuple[str, int]:
        """The varint-prefixed text at an address, and the address after it."""
        length = shift = 0
        while True:
            byte = self.read(address, 1)[0]
            address += 1
            length |= (byte & 0x7F) << shift
            shift += 7
            if byte < 0x80:
                return self.read(address, length).decode(), address + length

    def kind(self, type_address: int) -> int:
        return self.read(type_address + 23, 1)[0] & 0x1F

    def name(self, type_address: int) -> str:
        (offset,) = struct.unpack("<i", self.read(type_address + 40, 4))
        return self.counted_text(self.types_base + offset + 1)[0].lstrip("*")

    def element(self, type_address: int) -> int:
        after_key = 8 if self.kind(type_address) == MAP else 0
        return self.word(type_address + TYPE_HEADER_SIZE + after_key)

    def fields(self, type_address: int) -> list[Field]:
        first = self.word(type_address + TYPE_HEADER_SIZE + 8)
        count = self.word(type_address + TYPE_HEADER_SIZE + 16)
        found = []
        for field in range(first, first + count * FIELD_SIZE, FIELD_SIZE):
            name_address = self.word(field)
            flags = self.read(name_address, 1)[0]
            exported, tagged, embedded = flags & 1, flags & 2, flags & 8
            go_name, after_name = self.counted_text(name_address + 1)
            tag = self.counted_text(after_name)[0] if tagged else ""
            in_tag = re.search(r'json:"([^",]*)', tag)
            json_name = (in_tag[1] if in_tag else "") or ("" if embedded else go_name)
            if exported and json_name != "-":
                found.append(Field(json_name, self.word(field + 8)))
        return found

    def package(self, struct_address: int) -> str:
        """The import path of a named struct's package."""
        (offset,) = struct.unpack("<i", self.read(struct_address + STRUCT_TYPE_SIZE, 4))
        return self.counted_text(self.types_base + offset + 1)[0]

    @cached_property
    def pointers(self) -> dict[str, list[int]]:
        """The pointer types, by the name of their target, such as `v1.Policy`."""
        found: dict[str, list[int]] = {}
        for link in (self.types_base + offset for offset in self.typelinks):
            if self.kind(link) == POINTER:
                found.setdefault(self.name(link), []).append(link)
        return found

    def find_struct(self, name: str, package_prefix: str) -> int | None:
        for target in map(self.element, self.pointers.get(name, [])):
            if self.kind(target) == STRUCT and self.package(target).startswith(package_prefix):
                return target
        return None
