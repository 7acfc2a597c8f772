"""Run every benchmark, or those named: ``python benchmarks/run.py [NAME...]``.

Each runs in a process of its own. All together take about 90 minutes.
"""

import ast
import subprocess
import sys
from pathlib import Path


def main(*names: str) -> None:
    """Print each benchmark's tables under its description. One that fails stops no other."""
    here = Path(__file__)
    sources = {path.stem: path.read_text() for path in sorted(here.parent.glob("*.py"))}
    known = [name for name, text in sources.items() if "__main__" in text and name != here.stem]
    if set(names) - set(known):
        sys.exit(f"Choose from {', '.join(known)}.")
    failed = []
    for name in names or known:
        print(f"\n== {name}: {ast.get_docstring(ast.parse(sources[name]))}\n", flush=True)
        if subprocess.run([sys.executable, here.with_stem(name)], check=False).returncode:
            failed.append(name)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
