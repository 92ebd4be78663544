"""What shape analysis costs on small and large inputs."""

import tempfile
from pathlib import Path

from Testing.benchmarks.common import command_cost, table
from Testing.benchmarks.speed import specimen_files as files

MANY, POINTS = 2000, 100
LANDMARKS = f"{MANY:,} × {POINTS} landmarks"
MESHES = f"{MANY:,} corresponding meshes of 2,011 vertices"
DENSE = "100 corresponding meshes of 48,000 vertices"


def write_inputs(folder):
    files.write_tps(folder / "all.tps", files.landmarks(MANY, POINTS))
    files.write_tps(folder / "few.tps", files.landmarks(30, 30))
    files.write_groups(folder / "groups.csv", MANY)
    files.write_meshes(folder / "many", files.femurs(MANY))
    files.write_meshes(folder / "dense", files.femurs(100, 100_000))
    files.write_meshes(folder / "fine", files.femurs(3, 2_200_000, noise=0), corresponding=False)


def commands(folder):
    out, model = folder / "out", folder / "model.npz"
    grouped = "-o", out, "--covariates", folder / "groups.csv", "--group", "group"

    def run(name, given, *arguments):
        cost = command_cost(name, *arguments)
        return f"`{name}`", given, f"{cost.seconds:.1f}", f"{cost.megabytes:.0f}"

    command_cost("components", folder / "few.tps", *grouped)  # Compiles.
    yield run("components", "30 × 30 landmarks", folder / "few.tps", *grouped)
    yield run("components", LANDMARKS, folder / "all.tps", *grouped)
    yield run("components", MESHES, folder / "many", *grouped)
    yield run("components", DENSE, folder / "dense", *grouped)
    yield run("model", "3 meshes of 2 million triangles", folder / "fine", "-o", model)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        titles = "Command", "Input", "Seconds", "Peak MB"
        write_inputs(Path(temporary))
        table("shapes-scale", titles, commands(Path(temporary)))
