"""The CPU time that whole programs take to compile. Run it by ./dev bench compile_time."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DEPENDENCIES = "#include <iostream>\n#include <Eigen/Core>\n#include <xsimd/xsimd.hpp>\n"


def command_of(build: Path) -> list[str]:
    """The build's compiler and include folders, with the flags that the README gives."""
    compiler = re.findall(r"^CMAKE_CXX_COMPILER:\w+=(.*)$", (build / "CMakeCache.txt").read_text(), re.M)
    flags = (build / "lint" / "compile_flags.txt").read_text().splitlines()
    folders = [flag for flag in flags if flag.startswith(("-I", "-isystem"))]
    return [*compiler, "-std=c++23", "-O3", "-march=native", *folders]


def cpu_seconds(command: list[str]) -> float:
    before = os.times()
    subprocess.run(command, check=True)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def main() -> None:
    command = command_of(Path(sys.argv[1]).parent)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "floor.cpp").write_text(DEPENDENCIES)
        (folder / "empty.cpp").write_text("#include <mixwell/mixwell.hpp>\n")
        usual = ROOT / "benchmarks/compile_time.cpp"
        (folder / "chains.cpp").write_text(usual.read_text().replace(".seed = 1", ".chains = 8, .seed = 1"))
        sources = {
            "Including `<iostream>`, Eigen and xsimd": folder / "floor.cpp",
            "Including `<mixwell/mixwell.hpp>`": folder / "empty.cpp",
            "A lambda by `random_walk`, `benchmarks/compile_time.cpp`": usual,
            "The same with `.chains` given": folder / "chains.cpp",
            "A formula by `sample`, `examples/formula.cpp`": ROOT / "examples/formula.cpp",
        }
        seconds = {
            label: cpu_seconds([*command, "-c", str(source), "-o", str(folder / "object.o")])
            for label, source in sources.items()
        }
    floor = next(iter(seconds.values()))
    print("| Program | CPU seconds | Over the first row |\n|---|--:|--:|")
    for label, each in seconds.items():
        print(f"| {label} | {each:.1f} | {each / floor:.1f} |")


if __name__ == "__main__":
    main()
