"""Probes a Kubernetes or etcd binary to find out which flags and feature gates it accepts.

Every command line here has a mistake, so that the program stops before it does anything.
"""

import os
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

from go_heap import Heap

STOP = "kubekiln-stop"
JUNK = "%z"
# For each flag type: values that it accepts, and values that it rejects. The rejected values
# distinguish it from more permissive types.
TYPES = {
    "duration": (["1s", "1h2m"], ["1"]),
    "boolean": (["T", "false", "0"], ["2", "raw"]),
    "int32": (["-1", "2147483647"], ["4294967296", "1.5", "1-2"]),
    "int64": (["-1", "4294967296"], ["1.5", "1-2"]),
    "uint64": (["4294967296"], ["-1", "1.5", "1-2"]),
    "uint32": (["1", "2147483647"], ["-1", "4294967296", "1.5", "1-2"]),
    "number": (["1.5", "1e3"], ["1Gi", "1-2"]),
    "quantity": (["1Gi", "1.5"], ["1-2"]),
    "ip": (["192.0.2.1", "fd00::1"], ["192.0.2.1:80", "host"]),
    "urls": (["http://127.0.0.1:1,https://127.0.0.1:2"], ["host", "*", "a:b"]),
}
LISTS = re.compile(r"strings|stringArray|stringTo.*|.*[mM]ap.*|.*Slice|namedCertKey|\[\].*")


class Program:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.help = self.run("--help")
        # True for Go's standard flag package, as opposed to pflag. It treats one dash like two, and
        # does not treat `_` as `-`.
        self.is_go_style = "not defined" in self.run(f"--{STOP}")

    def run(self, *words: str) -> str:
        done = subprocess.run(
            [self.path, *words], capture_output=True, text=True, errors="replace", timeout=60
        )
        return done.stdout + done.stderr

    def takes(self, word: str) -> bool:
        return re.search(rf"(unknown flag|not defined): -+{STOP}", self.ask(word)) is not None

    def ask(self, word: str) -> str:
        # Pass two bad flags, because `word` may consume the first as its value.
        return self.run(word, f"--{STOP}", "--kubekiln-last")

    @cached_property
    def heap(self) -> Heap:
        return Heap(self.path)

    @cached_property
    def listed(self) -> dict[str, str]:
        """Maps each flag that --help lists to the type name shown after it."""
        return dict(re.findall(r"(?m)^ {2,6}(?:-\w, )?--([\w.-]+)(?: (\S+))?", self.help))

    def flag_names(self) -> list[str]:
        def exists(name: str) -> bool:
            unknown = rf"(unknown flag|not defined): -+{re.escape(name)}(?![\w.-])"
            return name in self.listed or not re.search(unknown, self.ask(f"--{name}={JUNK}"))

        candidates = sorted(self.heap.flags(not self.is_go_style) | {"help"})
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            names = [name for name, it in zip(candidates, pool.map(exists, candidates)) if it]
        return sorted({name if self.is_go_style else name.replace("_", "-") for name in names})

    def flags(self) -> list[str]:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(self.describe, self.flag_names()))

    def describe(self, name: str) -> str:
        def takes(value: str) -> bool:
            return self.takes(f"--{name}={value}")

        fitting = (
            kind
            for kind, (good, bad) in TYPES.items()
            if all(map(takes, good)) and not any(map(takes, bad))
        )
        kind = "text" if takes(JUNK) else next(fitting, "text")
        is_switch = kind == "text" and (name in ("h", "help") or self.takes(f"--{name}"))
        is_list = not self.is_go_style and bool(LISTS.fullmatch(self.listed.get(name, "")))
        return f"{name}:{kind}" + ";switch" * is_switch + ";list" * is_list

    def shorthands(self) -> list[str]:
        pairs = set(re.findall(r"(?m)^ +-(\w), --([\w.-]+)", self.help))
        return sorted(f"{letter}:{name}" for letter, name in pairs)

    def gates(self) -> dict[str, str]:
        """Maps each feature gate to the value that it is locked to, or to an empty string."""
        listed = set(re.findall(r"(\w+)=true\|false \(", self.help))
        gates = dict.fromkeys(sorted(self.heap.gates(listed) | listed if listed else []), "")
        for value in ("true", "false"):
            while open_gates := [f"{name}={value}" for name, lock in gates.items() if not lock]:
                # Some programs check gates only after parsing all flags. A bad logging format is
                # checked later still, so it stops them without hiding gate errors.
                said = self.run(
                    f"--feature-gates={','.join(open_gates)}", f"--logging-format={STOP}"
                )
                unknown = re.findall(r"unrecognized feature gate: (\w+)", said)
                locked = re.findall(r"feature gate (\w+) to \w+, feature is locked to (\w+)", said)
                if not unknown and not locked:
                    break
                gates.update(locked)
                for name in set(unknown):
                    del gates[name]
        return gates

    def plugins(self) -> list[str]:
        found = re.search(r"list of admission plugins: ([\w, ]+)\.", self.help)
        return found[1].split(", ") if found else []

    def gate_defaults(self) -> dict[str, str]:
        """Maps each gate that --help lists to `on` or `off`."""
        found = re.findall(r"(\w+)=true\|false \(\w* - default=(\w+)\)", self.help)
        return {name: "on" if default == "true" else "off" for name, default in found}

    def defaults(self, names: list[str]) -> list[str]:
        """Lists each default that is not Go's zero value, or `?` if --help does not give it."""
        if self.is_go_style:
            # etcd's help is prose, with the default after the flag's name.
            found = dict(re.findall(r"(?m)^  --([\w.-]+) '([^'\n]*)'$", self.help))
        else:
            parts = re.split(r"(?m)^ {2,6}(?:-\w, )?--([\w.-]+)", self.help)
            found = {name: default_in(usage) for name, usage in zip(parts[1::2], parts[2::2])}
        values = {name: found.get(name, "?") for name in names}
        return [
            f"{name}={'?' if ' ' in value else value}"
            for name, value in values.items()
            if value not in ("", "0", "0s", "false")
        ]

    def controllers(self) -> list[str]:
        """The names that --controllers accepts, including the aliases that --help omits."""
        if "controllers" not in self.listed:
            return []
        names = {name for name, _, _ in self.heap.strings(re.compile(rb"[a-z][a-z-]*"))}
        said = self.run(f"--controllers={','.join([STOP, *names])}")
        unknown = set(re.findall(r'"([a-z-]+)\\?" is not in the list of known controllers', said))
        if STOP not in unknown:
            raise ValueError(f"{self.path} did not check the controllers: {said}")
        return sorted(names - unknown)

    def api_versions(self) -> list[str]:
        """The `GROUP/VERSION`s that --runtime-config accepts."""
        if "runtime-config" not in self.listed:
            return []
        versions = {f"{group}/{version}" for group, version, _ in self.heap.kinds()}
        with tempfile.TemporaryDirectory() as folder:
            config = f"--runtime-config={','.join([f'{STOP}/v1', *versions])}"
            said = self.run(config, f"--cert-dir={folder}", "--advertise-address=192.0.2.1")
        found = re.search(r"unknown api groups ([\w.,-]+)", said)
        if not found:
            raise ValueError(f"{self.path} did not check the API groups: {said}")
        return sorted(it for it in versions if it.split("/")[0] not in found[1].split(","))


def default_in(usage: str) -> str:
    """The value in the `(default ...)` that ends a flag's usage, without quotes or brackets."""
    usage = re.split(r"\n\n\S| \(DEPRECATED: ", usage)[0].strip()
    found = re.search(r".*\(default (.*)\)$", usage)
    return found[1].strip('"[]') if found else ""
