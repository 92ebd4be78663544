"""How often each way of choosing offsets finds exactly those of the paper's blob model.

Run `python -m Testing.benchmarks.gibbs_structure`. Each run has its own 128² sample and seed.
"""

from typing import get_args

from osteoshape.gibbs.sampler import sample
from osteoshape.gibbs.structure import Method, learn_structure
from Testing.benchmarks.common import row
from Testing.support.gibbs_scenes import blob_model, undirected

RUNS = 20


def recovers(method, seed):
    model = blob_model()
    found = learn_structure([sample(model, (128, 128), seed=seed)], 2, 6, 8, method, seed=seed)
    return undirected(found.offsets) == undirected(model.offsets)


if __name__ == "__main__":
    for method in get_args(Method):
        row(method, f"{sum(recovers(method, 100 + run) for run in range(RUNS))} of {RUNS}")
