"""Local components: their speed and energy beside the paper's algorithm."""

import time
from dataclasses import replace

from threadpoolctl import threadpool_limits

from osteoshape.io.landmarks import read_ensemble
from osteoshape.shapes.loca.compatibility import measure_compatibility
from osteoshape.shapes.loca.neighbours import neighbour_graph
from osteoshape.shapes.loca.optimise import loca, locality_cost
from osteoshape.shapes.procrustes import generalised_procrustes
from osteoshape.shapes.statistics.pca import principal_axes
from Testing.benchmarks.common import data_folder, table
from Testing.support.paper_loca import PaperLoca
from Testing.support.planted import planted


def aligned(path):
    ensemble = read_ensemble([data_folder() / "landmarks" / path])
    return replace(ensemble, points=generalised_procrustes(ensemble.points, True))


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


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
        yield name, count, weight, f"{slow:.0f}", f"{slow / fast:.0f} times", f"{excess:+.1%}"


if __name__ == "__main__":
    with threadpool_limits(1):
        titles = "Set", "Axes", "λ", "Its CPU seconds", "LoCA here is faster by", "Energy here"
        table("components-paper", titles, speed())
