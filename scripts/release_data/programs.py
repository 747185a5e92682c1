"""Prints programs.txt for the given binaries. docs/releases.md describes the format."""

import argparse
from pathlib import Path

from program import Program


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, nargs="+", help="programs of one release")
    print("kubekiln-programs 1")
    for path in parser.parse_args().programs:
        program = Program(path)
        flags, by_default = program.flags(), program.gate_defaults()
        gates = [
            f"{name}={state}" if (state := lock or by_default.get(name)) else name
            for name, lock in program.gates().items()
        ]
        lines = {
            "syntax": ["go"] if program.is_go_style else [],
            "flags": flags,
            "defaults": program.defaults([flag.split(":")[0] for flag in flags]),
            "shorthands": program.shorthands(),
            "gates": gates,
            "plugins": program.plugins(),
            "controllers": program.controllers(),
            "api-versions": program.api_versions(),
        }
        for what, words in lines.items():
            if words:
                print(path.name, what, *words)


if __name__ == "__main__":
    main()
