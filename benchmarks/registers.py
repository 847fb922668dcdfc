"""The sweep's eight chains, with both sides built for narrower registers. Run it by ./dev bench registers."""

from sweep import KERNELS, KINDS, measure, parse_arguments, print_cells, print_gains

BUILDS = {"plain": "no `-march`", "avx2": "AVX2"}


def main() -> None:
    arguments = parse_arguments()
    columns = {}
    for build, name in BUILDS.items():
        if not any(arguments.programs.glob(f"sweep_{build}_*")):
            continue  # AVX2 is built only on x86-64
        cells = measure(arguments.programs, build, arguments.kernels or KERNELS)
        if arguments.kernels:
            print_cells(name, cells)
        for kind, label in KINDS.items():
            columns[f"{name}, {label}"] = [cell for cell in cells if cell.kind == kind]
    if not arguments.kernels:
        columns = {name: cells for name, cells in columns.items() if cells}
        print_gains("Geometric mean", columns)
        print_gains("Worst case", columns, min)


if __name__ == "__main__":
    main()
