"""Prints the schema table of one Kubernetes release. docs/releases.md describes the format."""

import argparse
import json
from collections import Counter
from pathlib import Path
from typing import Any

from go_schema import SCALARS, GoSchema, last_part

Json = dict[str, Any]

REQUEST_BODIES = {"DeleteOptions", "Status", "WatchEvent"}


class ApiTable:
    """The kinds of an OpenAPI document, and all types that they refer to."""

    def __init__(self, definitions: Json, with_enums: Json) -> None:
        self.definitions = definitions
        self.with_enums = with_enums
        self.uses = Counter(last_part(name) for name in definitions)
        self.types: dict[str, list[str]] = {}
        self.kinds: dict[str, str] = {}
        for name, definition in definitions.items():
            for kind in definition.get("x-kubernetes-group-version-kind", []):
                is_list = kind["kind"].endswith("List") and "items" in definition["properties"]
                if not is_list and kind["kind"] not in REQUEST_BODIES:
                    api_version = f"{kind['group']}/{kind['version']}".lstrip("/")
                    self.kinds[f"{api_version}/{kind['kind']}"] = self.reference(name)

    def reference(self, name: str) -> str:
        definition = self.definitions[name]
        if last_part(name) in SCALARS:
            return SCALARS[last_part(name)]
        if "properties" not in definition:
            return "any"
        unique = self.uses[last_part(name)] == 1
        short = last_part(name) if unique else ".".join(name.split(".")[-3:])
        if short not in self.types:
            self.types[short] = []  # ends the recursion of types that contain themselves
            self.types[short] = [
                self.field(field, schema, field in definition.get("required", []))
                + self.enum(name, field)
                for field, schema in sorted(definition["properties"].items())
            ]
        return short

    def field(self, name: str, schema: Json, required: bool) -> str:
        marks = ["required"] if required else []
        strategies = schema.get("x-kubernetes-patch-strategy", "").split(",")
        if "merge" in strategies:
            key = schema.get("x-kubernetes-patch-merge-key")
            marks.append(f"merge={key}" if key else "merge")
        if "replace" in strategies:
            marks.append("replace")
        return ";".join([f"{name}:{self.type_of(schema)}", *marks])

    def enum(self, type_name: str, field: str) -> str:
        schema = self.with_enums.get(type_name, {}).get("properties", {}).get(field, {})
        values = schema.get("enum") or schema.get("items", {}).get("enum", [])
        fits_table = values and not any(" " in value for value in values)
        return ";enum=" + "|".join(filter(None, values)) if fits_table else ""

    def type_of(self, schema: Json) -> str:
        if "$ref" in schema:
            return self.reference(schema["$ref"].rsplit("/", 1)[-1])
        declared = schema.get("type", "object")
        kind: str = declared[0] if isinstance(declared, list) else declared
        if kind == "array":
            return "[]" + self.type_of(schema["items"])
        if kind == "object":
            values = schema.get("additionalProperties")
            return "{}" + self.type_of(values) if values else "any"
        return "bytes" if schema.get("format") == "byte" else kind


def read(path: Path) -> Json:
    document = json.loads(path.read_text())
    definitions: Json = document.get("definitions") or document["$defs"]
    return definitions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("openapi", type=Path, help="OpenAPI v2 or JSON Schema definitions")
    parser.add_argument("kubelet", type=Path, help="a kubelet program of that release")
    parser.add_argument(
        "--borrow",
        type=Path,
        metavar="OPENAPI",
        help="take enums from this earlier release's definitions; pass that release's kubelet too",
    )
    arguments = parser.parse_args()

    api = ApiTable(read(arguments.openapi), read(arguments.borrow or arguments.openapi))
    kubelet = GoSchema(arguments.kubelet, lambda _: "kubelet")
    if not kubelet.add_kind(
        "kubelet.config.k8s.io/v1beta1/KubeletConfiguration", "k8s.io/kubelet/"
    ):
        raise ValueError(f"{arguments.kubelet} has no KubeletConfiguration")

    print("kubekiln-schema 1")
    if arguments.borrow:
        print("(borrowed) enums kubelet")
    for kind, type_name in sorted((api.kinds | kubelet.kinds).items()):
        print(f"@{kind} {type_name}")
    for type_name, fields in sorted((api.types | kubelet.types).items()):
        print(type_name, *fields)


if __name__ == "__main__":
    main()
