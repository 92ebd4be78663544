"""Persistent Gibbs chains on a prior or a posterior, and the marginals they estimate."""

import numpy as np

from osteoshape.arrays import Array
from osteoshape.errors import InputError
from osteoshape.gibbs import sweeps as loops
from osteoshape.gibbs.field import GibbsField, in_three_dimensions

# Log-odds are 32-bit fixed point. Together these two stay inside its range of ±32,768.
_STRONGEST_PRIOR = 8_000
_STRONGEST_EVIDENCE = 20_000
_MOST_SITES = 2**31 - 1
_BLOCK = 2**16
_BURN_IN = 50

Seed = int | np.random.Generator


class Chain:
    """A labelling that `sweep` moves by Gibbs sampling, starting from a copy of `start`.

    Sites outside `mask` keep their starting labels and still act on their neighbours.
    With `log_likelihoods` the chain samples the posterior. Their shape is (…, K), or (free sites,
    K) in the order of `array[mask]`. The chain takes 5 bytes a site, and 4 K more a free site.
    """

    def __init__(
        self,
        field: GibbsField,
        start: Array,
        log_likelihoods: Array | None = None,
        mask: Array | None = None,
        seed: Seed = 0,
    ) -> None:
        if not 0 < start.size <= _MOST_SITES:
            raise InputError(f"An image must have from 1 to {_MOST_SITES:,} pixels.")
        if start.min() < 0 or start.max() >= field.label_count:
            raise InputError(f"The field has only the labels 0 to {field.label_count - 1}.")
        if mask is not None and mask.shape != start.shape:
            raise InputError(f"The mask is {mask.shape}, but the image is {start.shape}.")
        self.labels = np.array(start, np.uint8, order="C")
        free = np.ones(start.size, bool) if mask is None else np.asarray(mask, bool).ravel()
        self._sites = np.arange(start.size, dtype=np.uint32)[free]
        self._rank = np.zeros(start.size + 1, np.int32)
        self._rank[1:] = free
        np.cumsum(self._rank, dtype=np.int32, out=self._rank)
        self._random = np.random.default_rng(seed)
        self._leads = loops.safe_leads(field.label_count)
        self._local = np.empty(len(self._sites) * (field.label_count - 1), np.int32)
        self.set_model(field, log_likelihoods)

    def set_model(self, field: GibbsField, log_likelihoods: Array | None = None) -> None:
        """Carry on from the present labels under another model with as many labels."""
        self._grid, offsets = in_three_dimensions(self.labels, field.offsets)
        self._runs, self._table = _neighbour_table(offsets, field)
        self._others = field.label_count - 1
        local = self._local.reshape(len(self._sites), self._others)
        if log_likelihoods is None:
            local[:] = 0
        else:
            self._write_evidence(log_likelihoods, local)
        unary = _log_odds(field.unary).astype(np.int64)
        loops.add_prior(self._grid, self._rank, self._local, self._runs, self._table, unary)

    def sweep(self, count: int = 1) -> int:
        """Redraw every free site `count` times. Returns the number of changes of label."""
        state = self._grid, self._sites, self._rank, self._local, self._runs, self._table
        counters = self._random.integers(2**64, size=count, dtype=np.uint64)
        return sum(loops.sweep(*state, self._leads, self._others, start) for start in counters)

    def marginals(self, sweeps: int) -> Array:
        """(free sites, K) probabilities: the conditional ones, averaged over `sweeps` sweeps."""
        if sweeps < 1:
            raise InputError("Marginals need at least one sweep.")
        sums = np.zeros((len(self._sites), self._others + 1), np.float32)
        for _ in range(sweeps):
            self.sweep()
            loops.add_conditionals(self._local, sums)
        sums /= sweeps
        return sums

    def _write_evidence(self, log_likelihoods: Array, local: Array) -> None:
        count = self._others + 1
        if log_likelihoods.shape not in ((*self.labels.shape, count), (len(local), count)):
            raise InputError(f"Each site needs a log-likelihood for each of {count} labels.")
        rows = log_likelihoods.reshape(-1, count)
        for first in range(0, len(local), _BLOCK):
            part = slice(first, first + _BLOCK)
            block = rows[part] if len(rows) == len(local) else rows[self._sites[part]]
            by_label = np.array(block.T, float, order="C")
            best = by_label.max(axis=0)
            if not np.isfinite(best).all():
                raise InputError("Some pixels have no finite likelihood under any label.")
            local[part] = _log_odds(np.maximum(by_label - best, -_STRONGEST_EVIDENCE).T)


def _log_odds(scores: Array) -> Array:
    return np.asarray(np.rint((scores[..., 1:] - scores[..., :1]) * loops.UNIT), np.int32)


def _neighbour_table(offsets: Array, field: GibbsField) -> tuple[Array, Array]:
    """The `runs` and `table` that `sweeps` describes."""
    if 2 * np.ptp(field.potentials, axis=(1, 2)).sum() + np.ptp(field.unary) > _STRONGEST_PRIOR:
        raise InputError("The field's potentials are too large to sample from.")
    neighbours = np.concatenate([offsets, -offsets])
    shares = np.concatenate([field.potentials, field.potentials.transpose(0, 2, 1)])
    order = np.lexsort(neighbours.T[::-1])
    neighbours = neighbours[order]
    gaps = np.diff(neighbours, axis=0, prepend=neighbours[:1])
    firsts = np.flatnonzero((gaps != (0, 0, 1)).any(axis=1))
    runs = np.column_stack([neighbours[firsts], np.diff(firsts, append=len(order)), firsts])
    table = _log_odds(shares[order]).transpose(1, 0, 2).reshape(field.label_count, -1)
    return np.ascontiguousarray(runs, np.int64), np.ascontiguousarray(table)


def sample(field: GibbsField, shape: tuple[int, ...], sweeps: int = 500, seed: Seed = 0) -> Array:
    """A labelling drawn from the prior, `sweeps` sweeps after a random start."""
    random = np.random.default_rng(seed)
    chain = Chain(
        field, random.integers(field.label_count, size=shape, dtype=np.uint8), seed=random
    )
    chain.sweep(sweeps)
    return chain.labels


def posterior_chain(
    field: GibbsField, log_likelihoods: Array, clamped: Array | None = None, seed: Seed = 0
) -> Chain:
    """A chain that starts at the likeliest labels and keeps those of `clamped` that are ≥ 0."""
    start = log_likelihoods.argmax(axis=-1)
    if clamped is None:
        return Chain(field, start, log_likelihoods, seed=seed)
    if clamped.shape != start.shape:
        raise InputError(f"The given labels are {clamped.shape}, but the image is {start.shape}.")
    return Chain(field, np.where(clamped < 0, start, clamped), log_likelihoods, clamped < 0, seed)


def marginals(
    field: GibbsField,
    log_likelihoods: Array,
    clamped: Array | None = None,
    sweeps: int = 200,
    seed: Seed = 0,
) -> Array:
    """Posterior probabilities (…, K). Their arg max is the decision of equation (5)."""
    chain = posterior_chain(field, log_likelihoods, clamped, seed)
    chain.sweep(_BURN_IN)
    if clamped is None:
        return chain.marginals(sweeps).reshape(log_likelihoods.shape)
    probabilities: Array = np.eye(field.label_count, dtype=np.float32)[chain.labels]
    probabilities[clamped < 0] = chain.marginals(sweeps)
    return probabilities
