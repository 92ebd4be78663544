"""Speed of the Gibbs sampler against the plain compiled loop."""

import time

from osteoshape.gibbs.field import flat_field, offsets_within
from osteoshape.gibbs.learning import learn_field
from osteoshape.gibbs.sampler import Chain, sample
from Testing.benchmarks.common import table
from Testing.support.gibbs_scenes import blob_model
from Testing.support.paper_gibbs import plain_sweeps, sliced_discs

SHAPE = (128, 128)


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
    rates = f"{fast * millions:.0f}", f"{plain * millions:.2f}"
    return name, f"{changes:.1%}", *rates, f"{fast / plain:.1f}"


def main():
    blobs = sample(blob_model(), SHAPE)
    rows = [compare("8 offsets, 2 labels: the paper's blob model", blob_model(), blobs)]
    for name, count, labels in [
        ("discs", 2, sliced_discs(SHAPE, 1)),
        ("blobs", 2, blobs),
        ("discs in six parts", 7, sliced_discs(SHAPE, 6)),
    ]:
        field = learn_field([labels], flat_field(offsets_within(12, 2), count))
        rows.append(compare(f"312 offsets, {count} labels, learnt from {name}", field, labels))
    header = [
        "Field",
        "Sites that change in a sweep",
        "Million sites a second",
        "Plain loop",
        "Ratio",
    ]
    table("gibbs-sampler", header, rows)


if __name__ == "__main__":
    main()
