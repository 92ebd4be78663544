"""How often each way of choosing offsets finds exactly those of the paper's blob model.

Each run has its own 128² sample and seed.
"""

from osteoshape.gibbs.sampler import sample
from osteoshape.gibbs.structure import learn_structure
from Testing.benchmarks.common import table
from Testing.support.gibbs_scenes import blob_model, undirected

RUNS = 5
METHODS = ("shrinking", "growth")


def recovers(method, seed):
    model = blob_model()
    found = learn_structure([sample(model, (128, 128), seed=seed)], 2, 6, 8, method, seed=seed)
    return undirected(found.offsets) == undirected(model.offsets)


if __name__ == "__main__":
    counts = [sum(recovers(method, 100 + run) for run in range(RUNS)) for method in METHODS]
    header = ["Method", f"Runs of {RUNS} that find exactly the 8 offsets"]
    table("gibbs-structure", header, zip(METHODS, counts, strict=True))
