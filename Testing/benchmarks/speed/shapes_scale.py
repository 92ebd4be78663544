"""What shape analysis costs on small and large inputs, through each interface."""

import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

from osteoshape.io.landmarks import read_ensemble
from osteoshape.shapes.decompose import decompose
from osteoshape.shapes.options import ComponentOptions
from osteoshape.shapes.screening import screen
from Testing.benchmarks.common import command_cost, table
from Testing.benchmarks.speed import specimen_files as files
from Testing.LocalizedComponents.panel_user import ComponentsUser
from Testing.support.desktop import application, user
from Testing.support.mrml import Session
from Testing.support.planted import planted

MANY, POINTS, STEPS = 2000, 100, 20
LANDMARKS = f"{MANY:,} × {POINTS} landmarks"
MESHES = f"{MANY:,} corresponding meshes of 2,011 vertices"
DENSE = "100 corresponding meshes of 48,000 vertices"


def write_inputs(folder):
    specimens = files.landmarks(MANY, POINTS)
    for kind in *files.ONE_EACH, *files.ALL_IN_ONE:
        files.write_landmarks(folder / kind, specimens, kind)
    files.write_landmarks(folder / "few", files.landmarks(30, 30), "all.tps")
    files.write_groups(folder / "groups.csv", MANY)
    files.write_meshes(folder / "many", files.femurs(MANY))
    files.write_meshes(folder / "dense", files.femurs(100, 100_000))
    files.write_meshes(folder / "fine", files.femurs(3, 2_200_000, noise=0), corresponding=False)


def commands(folder):
    out, model = folder / "out", folder / "model.npz"
    grouped = "-o", out, "--covariates", folder / "groups.csv", "--group", "group"

    def run(name, given, *arguments, what="", **environment):
        cost = command_cost(name, *arguments, **environment)
        return f"`{name}`{what}", "Command", given, f"{cost.seconds:.1f}", f"{cost.megabytes:.0f}"

    few = "components", "30 × 30 landmarks", folder / "few", *grouped
    yield run(*few, what=", compiling", NUMBA_CACHE_DIR=str(folder / "kernels"))
    yield run(*few, NUMBA_CACHE_DIR=str(folder / "kernels"))
    yield run("components", LANDMARKS, folder / "all.tps", *grouped)
    yield run("project", LANDMARKS, out / "model.npz", folder / "all.tps", "-o", folder / "s.csv")
    yield run("components", MESHES, folder / "many", *grouped)
    yield run("components", DENSE, folder / "dense", *grouped)
    yield run("model", DENSE, folder / "dense", "-o", model)
    yield run("model", "3 meshes of 2 million triangles", folder / "fine", "-o", model)


def timed(what, interface, given, action, repeats=1):
    began = time.perf_counter()
    for _ in range(repeats):
        action()
    seconds = (time.perf_counter() - began) / repeats
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return what, interface, given, f"{seconds:.2g}", f"{megabytes:.0f}"


def python_calls(folder):
    rows = [
        timed(f"Read `{kind}`", "Python", LANDMARKS, lambda k=kind: read_ensemble([folder / k]))
        for kind in (*files.ONE_EACH, *files.ALL_IN_ONE)
    ]
    landmarks = read_ensemble([folder / "all.tps"])
    rows.append(timed("`screen`", "Python", LANDMARKS, lambda: screen(landmarks)))
    decompose(planted(50)[0], ComponentOptions())  # Loads the compiled code.
    for points, modes in (5000, 70), (5000, 6), (50_000, 6):
        ensemble = planted(points, 100, 3, modes, noise=0.001)[0]
        given = f"100 meshes of {points:,} vertices, with {modes} modes"
        rows.append(
            timed(
                "`decompose`", "Python", given, lambda e=ensemble: decompose(e, ComponentOptions())
            )
        )
    return rows


def panel(folder, name, given):
    with tempfile.TemporaryDirectory() as place, pytest.MonkeyPatch.context() as patch:
        home = Path(place)
        session = Session(home / "cache")
        application.install(patch, session, home)
        person = ComponentsUser(user.Desktop(session, patch))

        def slide():
            person.ui.deviationSlider.value += 0.1
            person.desktop.settle()

        def group():
            person.press("joinFile", folder / "groups.csv")
            person.choose("group", "group")

        steps = [
            ("Open, with a new worker", lambda: person.press("openFolder", folder / name)),
            ("Join groups", group),
            ("Find components", lambda: person.press("analyse")),
            ("Deform, a step", slide, STEPS),
            ("Export", lambda: person.press("export", home / "out")),
        ]
        rows = [timed(what, "Panel", given, *rest) for what, *rest in steps]
        assert not person.desktop.messages, person.desktop.messages
        person.desktop.close()
    return rows


def in_a_new_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def rows(folder):
    in_a_new_process(write_inputs, folder)
    yield from commands(folder)
    yield from in_a_new_process(python_calls, folder)
    yield from in_a_new_process(panel, folder, "all.tps", LANDMARKS)
    yield from in_a_new_process(panel, folder, "dense", DENSE)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        titles = "What", "Interface", "Input", "Seconds", "Peak MB"
        table("shapes-scale", titles, rows(Path(temporary)))
