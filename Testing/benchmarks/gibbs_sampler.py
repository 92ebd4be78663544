"""Speed of the Gibbs sampler against the plain compiled loop, and its memory on a large volume.

Run `python -m Testing.benchmarks.gibbs_sampler`.
"""

import time
import tracemalloc

import numpy as np

from osteoshape.gibbs.field import flat_field, offsets_within, potts
from osteoshape.gibbs.learning import learn_field
from osteoshape.gibbs.sampler import Chain, sample
from Testing.benchmarks.common import row
from Testing.support.gibbs_scenes import blob_model
from Testing.support.paper_gibbs import plain_sweeps, sliced_discs

SHAPE = (128, 128)
VOLUME = (300, 360, 360)


def sweeps_per_second(run):
    run(1)
    count, took = 1, 0
    while took < 0.3:
        count *= 2
        start = time.process_time()
        run(count)
        took = time.process_time() - start
    return count / took


def compare(name, field, labels):
    chain = Chain(field, labels)
    chain.sweep(100)
    changes = chain.sweep(100) / 100 / labels.size
    copy = chain.labels.copy()
    plain = sweeps_per_second(
        lambda count: plain_sweeps(copy, field.offsets, field.potentials, field.unary, count)
    )
    fast = sweeps_per_second(chain.sweep)
    millions = labels.size / 1e6
    figures = f"{fast * millions:.0f} against {plain * millions:.2f} million sites a second"
    row(name, f"{fast / plain:.1f} times: {figures}; {changes:.1%} change")


def memory(share):
    labels = np.zeros(VOLUME, np.uint8)
    mask = np.zeros(VOLUME, bool)
    mask[: round(share * len(mask))] = True
    tracemalloc.start()
    Chain(potts(4, 3, 1.0), labels, mask=mask).marginals(1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    row(f"Marginals of {labels.size:,} voxels, 4 labels, {share:.0%} free", f"{peak / 1e6:.0f} MB")


def main():
    blobs = sample(blob_model(), SHAPE)
    compare("8 offsets, 2 labels: the blob model", blob_model(), blobs)
    for name, count, labels in [
        ("discs", 2, sliced_discs(SHAPE, 1)),
        ("blobs", 2, blobs),
        ("discs in six parts", 7, sliced_discs(SHAPE, 6)),
    ]:
        field = learn_field([labels], flat_field(offsets_within(12, 2), count))
        compare(f"312 offsets, {count} labels: learnt from {name}", field, labels)
    memory(0.1)
    memory(1.0)


if __name__ == "__main__":
    main()
