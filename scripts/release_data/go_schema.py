"""Converts the Go types in a binary to the lines of a schema table."""

from collections.abc import Callable
from pathlib import Path

import go_types

# Types that Kubernetes writes as scalars, whatever their Go or OpenAPI definition says.
SCALARS = {
    "Duration": "string;duration",
    "IntOrString": "int-or-string",
    "MicroTime": "string",
    "Quantity": "quantity",
    "QuantityValue": "quantity",
    "Time": "string",
    "TimeOrMetaDuration": "int-or-string",
}
# Structs that hold any JSON.
RAW = {"FieldsV1", "RawExtension", "Unknown"}
SIMPLE = {
    go_types.BOOL: "boolean",
    go_types.INT32: "integer;int32",
    go_types.INTERFACE: "any",
    go_types.STRING: "string",
    go_types.UINT32: "integer;uint32",
    go_types.UINT64: "integer;uint64",
}


def last_part(name: str) -> str:
    return name.rsplit(".", 1)[-1]


class GoSchema:
    """Some kinds of one binary, and all types that they refer to."""

    def __init__(self, binary: Path, qualifier: Callable[[str], str]) -> None:
        """`qualifier` turns a package's import path into the prefix of its types' names."""
        self.program = go_types.GoProgram(binary)
        self.qualifier = qualifier
        self.types: dict[str, list[str]] = {}
        self.kinds: dict[str, str] = {}

    def add_kind(self, kind: str, package_prefix: str, struct: str = "") -> bool:
        """Adds `GROUP/VERSION/KIND`. Returns false if the binary has no struct for it."""
        _, version, name = kind.split("/")
        address = self.program.find_struct(f"{version}.{struct or name}", package_prefix)
        if address is not None:
            self.kinds[kind] = self.type_of(address)
        return address is not None

    def type_of(self, address: int) -> str:
        program = self.program
        kind = program.kind(address)
        if kind == go_types.POINTER:
            return self.type_of(program.element(address))
        if kind == go_types.SLICE:
            element = program.element(address)
            is_bytes = program.kind(element) == go_types.UINT8
            return "bytes" if is_bytes else "[]" + self.type_of(element)
        if kind == go_types.MAP:
            return "{}" + self.type_of(program.element(address))
        if kind == go_types.STRUCT:
            return self.struct(address)
        if kind in SIMPLE:
            return SIMPLE[kind]
        if kind in go_types.INTEGERS:
            return "integer"
        if kind in go_types.FLOATS:
            return "number"
        raise ValueError(f"{program.name(address)} has no JSON form")

    def struct(self, address: int) -> str:
        name = last_part(self.program.name(address))
        if name in SCALARS or name in RAW:
            return SCALARS.get(name, "any")
        name = f"{self.qualifier(self.program.package(address))}.{name}"
        if name not in self.types:
            self.types[name] = []  # ends the recursion of types that contain themselves
            self.types[name] = sorted(self.fields(address))
        return name

    def fields(self, address: int) -> list[str]:
        found = []
        for field in self.program.fields(address):
            if field.json_name:
                found.append(f"{field.json_name}:{self.type_of(field.type_address)}")
            else:
                found.extend(self.fields(field.type_address))
        return found
