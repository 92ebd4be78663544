"""Figures for local components: python Testing/benchmarks/components.py [PART...]"""

import sys
import time
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import data_folder, row

sys.path.insert(0, str(Path(__file__).parents[2]))

from osteoshape.io.landmarks import read_ensemble
from osteoshape.shapes.compatibility import measure_compatibility
from osteoshape.shapes.decompose import decompose
from osteoshape.shapes.loca import loca, locality_cost
from osteoshape.shapes.neighbours import neighbour_graph
from osteoshape.shapes.options import METHODS, ComponentOptions
from osteoshape.shapes.principal import count_reaching, principal_axes
from osteoshape.shapes.procrustes import generalised_procrustes
from Testing.support.paper_loca import PaperLoca
from Testing.support.planted import mean_cosine, planted


def aligned(path):
    ensemble = read_ensemble([data_folder() / "landmarks" / path])
    return replace(ensemble, points=generalised_procrustes(ensemble.points, True))


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def callosum():
    ensemble = aligned("callosum/callosum.tps")
    for method in METHODS:
        found = decompose(ensemble, ComponentOptions(method, outline="closed"))
        count = count_reaching(found.model.variance_ratio, 0.9)
        row(f"callosum, {method}", f"k90 {count}, locality {found.locality[:count].mean():.3f}")


def recovery():
    for dimensions, outline in ((2, "closed"), (3, None)):
        for points in (100, 1000, 10_000):
            cosines = []
            for seed in range(3):
                ensemble, modes = planted(points, dimensions=dimensions, seed=seed)
                found = decompose(ensemble, ComponentOptions(outline=outline))
                cosines.append(mean_cosine(modes, found.model.components))
            row(f"planted, {points} points in {dimensions}-D", f"at least {min(cosines):.3f}")


def speed():
    cases = {
        "callosum": (aligned("callosum/callosum.tps"), 28, 1.0),
        "mouse-vertebrae": (aligned("mouse-vertebrae/mice_T2_outlines.tps"), 25, 0.5),
        "planted, 103 points": (planted(103)[0], 20, 0.125),
    }
    for name, (ensemble, count, weight) in cases.items():
        mean, start = ensemble.points.mean(axis=0), principal_axes(ensemble.points).first(count)
        compatibility = measure_compatibility(neighbour_graph(mean, ensemble, "closed"), 0.25)
        cost = locality_cost(compatibility, 1.5)
        paper = PaperLoca(ensemble.points - mean, cost.profiles, 1 / cost.scales, weight)
        loca(start, compatibility, 1.5, weight)  # Loads the compiled code.
        (ours, _), fast = timed(loca, start, compatibility, 1.5, weight)
        theirs, slow = timed(paper.optimise, start.axes)
        excess = paper.energy(ours) / paper.energy(theirs) - 1
        row(f"speed, {name}", f"{slow / fast:.0f} times ({slow:.0f} s), energy {excess:+.2%}")


def size():
    decompose(planted(50)[0], ComponentOptions())
    for points in (2500, 5000, 10_000, 20_000):
        ensemble = planted(points, specimens=100, dimensions=3)[0]
        tracemalloc.start()
        seconds = timed(decompose, ensemble, ComponentOptions())[1]
        peak = tracemalloc.get_traced_memory()[1] + np.asarray(ensemble.points).nbytes
        tracemalloc.stop()
        row(f"100 meshes of {points} vertices", f"{seconds:.1f} s, {peak / 1e6:.0f} MB of arrays")


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (callosum, recovery, speed, size)}
    for chosen in sys.argv[1:] or PARTS:
        PARTS[chosen]()
