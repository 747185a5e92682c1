"""Prints the releases in which flags, feature gates and admission plugins were removed.

docs/releases.md describes the format.
"""

import argparse
from collections import defaultdict
from pathlib import Path

from program import Program


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="+", metavar="MINOR=PROGRAM", help="oldest first")
    # For each line of the table, the last release with each name, and the first without it.
    last: defaultdict[str, dict[str, str]] = defaultdict(dict)
    gone: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for release, _, file in (word.partition("=") for word in parser.parse_args().programs):
        program = Program(Path(file))
        lines = {f"{program.path.name} flags": program.flag_names()}
        # All programs of a release have nearly the same gates, so only the API server's are read.
        if plugins := program.plugins():
            lines |= {"* gates": list(program.gates()), "* plugins": plugins}
        for line, names in lines.items():
            for name in last[line].keys() - names:
                gone[line].setdefault(name, release)
            for name in names:
                last[line][name] = release
                gone[line].pop(name, None)
    print("kubekiln-history 1")
    for line, names_gone in sorted(gone.items()):
        print(line, *(f"{name}:{last[line][name]};{at}" for name, at in sorted(names_gone.items())))


if __name__ == "__main__":
    main()
