"""Opens a store with the real ArviZ and zarr, while the program given as the argument writes it and after."""

# mypy: disable-error-code="import"
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import arviz
import numpy
import zarr


def check_whole(path: Path) -> Any:
    """Each draw's lp must be the density of its values, so a torn save or a misplaced element shows."""
    tree = arviz.from_zarr(path)
    posterior = tree.posterior
    means = 100 * numpy.arange(1, 4)[:, None] + numpy.arange(1, 26)
    squares = (
        posterior["chain_2"].values ** 2
        + (posterior["θ"].values ** 2).sum(axis=2)
        + ((posterior["m"].values - means) ** 2).sum(axis=(2, 3))
    )
    assert numpy.allclose(tree.sample_stats["lp"].values, -squares / 2, rtol=1e-12)
    return tree


def main() -> None:
    warnings.simplefilter("error", UserWarning)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "run.zarr"
        lengths: set[int] = set()
        with subprocess.Popen([sys.argv[1], path], stdout=subprocess.PIPE, text=True) as writer:
            try:
                while len(lengths) < 12 or max(lengths) < 2000:
                    assert writer.poll() is None
                    if (path / "zarr.json").exists():
                        lengths.add(check_whole(path).posterior.sizes["draw"])
                    time.sleep(0.01)
            finally:
                writer.terminate()
            means = dict(line.split() for line in writer.communicate()[0].splitlines())
        assert writer.returncode == 0

        tree = check_whole(path)
        table = arviz.summary(tree, round_to="none")
        for label, row in table.iterrows():
            assert (
                abs(row["mean"] - float(means.pop(label.replace(" ", "").replace("chain_2", "chain")))) < 1e-9
            )
        assert not means
        assert tree.sample_stats["diverging"].dtype == bool
        assert tree.sample_stats["reached_max_treedepth"].dtype == bool
        assert (tree.sample_stats["n_steps"] >= 1).all()
        assert zarr.open_array(path / "posterior/m", mode="r").shape == tree.posterior["m"].shape
        arviz.plot_trace(tree, var_names=["chain_2"], backend="none")
        arviz.plot_energy(tree, backend="none")
        print(
            f"ArviZ {arviz.__version__} and zarr {zarr.__version__} read {len(lengths)} saves of a live run"
        )


if __name__ == "__main__":
    main()
