"""Runs a command, and puts the Markdown that it prints into docs/benchmarks.md. Run it by ./dev.

It goes between the lines `<!-- LABEL -->` and `<!-- end -->`. The label is what a reader would type.
"""

import argparse
import os
import platform
import re
import subprocess
import sys
from pathlib import Path

import chart

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "benchmarks.md"
END = "<!-- end -->"


def processor() -> str:
    info = Path("/proc/cpuinfo")
    fields = dict(re.findall(r"^(.+?)\s*: (.*)$", info.read_text() if info.exists() else "", re.MULTILINE))
    if "model name" not in fields:
        return platform.machine()
    flags = fields.get("flags", "").split()
    registers = "AVX-512" if "avx512dq" in flags else "AVX2" if "avx2" in flags else platform.machine()
    return f"{fields['model name']} (family {fields.get('cpu family', '?')}, {registers})"


def compiler() -> str:
    cache = ROOT / "build" / "release" / "CMakeCache.txt"
    chosen = re.search(r"^CMAKE_CXX_COMPILER:\w+=(.*)$", cache.read_text() if cache.exists() else "", re.M)
    program = chosen[1] if chosen else os.environ.get("CXX", "c++")
    name = "Clang" if "clang" in subprocess.check_output([program, "--version"], text=True) else "GCC"
    return f"{name} {subprocess.check_output([program, '-dumpversion'], text=True).strip()}"


def spliced(page: str, label: str, block: str) -> str:
    before, marker, rest = page.partition(f"<!-- {label} -->\n")
    stale, end, after = rest.partition(END)
    if not marker or not end or "<!--" in stale:
        sys.exit(f"{PAGE.name} is unchanged: it needs a line <!-- {label} -->, followed by {END}")
    return f"{before}{marker}\n{block}\n\n{END}{after}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("label")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()

    printed = ""
    with subprocess.Popen(arguments.command, stdout=subprocess.PIPE, text=True) as running:
        for line in running.stdout or ():
            print(line, end="", flush=True)
            printed += line
    if running.returncode != 0 or not printed.strip():
        sys.exit(f"{PAGE.name} is unchanged: {arguments.label} failed, or printed nothing")

    caption = f"<sub>`{arguments.label}` on {processor()} with {compiler()}</sub>"
    page = spliced(PAGE.read_text(encoding="utf-8"), arguments.label, f"{printed.strip()}\n\n{caption}")
    PAGE.write_text(page, encoding="utf-8")
    PAGE.with_name("speed.svg").write_text(chart.draw(page), encoding="utf-8")


if __name__ == "__main__":
    main()
