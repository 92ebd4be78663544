"""The worker's jobs for shape priors. The host must be able to import them and their results."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass
from queue import SimpleQueue
from threading import Event

from osteoshape.arrays import Array, Ints
from osteoshape.errors import InputError
from osteoshape.geometry.volume import Volume
from osteoshape.gibbs.options import PriorOptions, SegmentOptions
from osteoshape.io.shipped import shipped_knee, shipped_person
from osteoshape.segmentation.knee.prior import KneePrior
from osteoshape.segmentation.picture import Picture
from osteoshape.segmentation.prior import Prior, Segmentation
from osteoshape.workflows.priors.bones import finish_bones, segment_bones
from osteoshape.workflows.priors.learning import learn_prior
from osteoshape.workflows.priors.sampling import sample_prior
from osteoshape.workflows.priors.segmenting import segment


@dataclass(frozen=True, eq=False)
class InterimSample:
    """Labels from a prior that is still being learnt."""

    labels: Array


@dataclass(frozen=True, eq=False)
class LearnJob:
    labels: Sequence[Ints]
    images: Sequence[Picture]
    values: Mapping[str, int]
    options: PriorOptions
    scribbles: bool

    def run(self) -> Iterator[InterimSample | Prior | Array]:
        """Interim samples as learning goes on, then the prior, and last a sample from it."""
        # Learning calls back and a job yields, so one of them needs a thread.
        samples: SimpleQueue[Array | None] = SimpleQueue()
        unwanted = Event()

        def hand_over(_share: float, sample: Array) -> None:
            if unwanted.is_set():
                raise CancelledError
            samples.put(sample.copy())

        with ThreadPoolExecutor(1) as pool:
            learning = pool.submit(
                learn_prior,
                self.labels,
                self.images,
                self.options,
                scribbles=self.scribbles,
                names=self.values,
                progress=hand_over,
            )
            learning.add_done_callback(lambda _: samples.put(None))
            try:
                while (sample := samples.get()) is not None:
                    yield InterimSample(sample)
            finally:
                unwanted.set()
        yield learning.result()
        yield sample_labels(learning.result(), self.options.seed)


@dataclass(frozen=True, eq=False)
class SegmentedFrame:
    frame: int
    segmentation: Segmentation


@dataclass(frozen=True, eq=False)
class SegmentJob:
    """`images` and `scribbles` are by frame number, which is 0 for a volume on its own."""

    prior: Prior | KneePrior
    images: Mapping[int, Picture]
    scribbles: Mapping[int, Ints]
    options: SegmentOptions

    def run(self) -> Iterator[SegmentedFrame]:
        for frame, image in self.images.items():
            try:
                found = segment(
                    self.prior, image, self.options, scribbles=self.scribbles.get(frame)
                )
            except InputError as error:
                where = f"frame {frame}: " if frame or len(self.images) > 1 else ""
                raise InputError(f"{where}{error}") from error
            # The whole result holds its image, which need not travel back to Slicer.
            parts = found.labels, found.uncertainty, found.doubts, found.mirrored
            yield SegmentedFrame(frame, Segmentation(*parts, knees=found.knees))


def bones_in_frame(
    frame: int, ct: Picture, labels: Ints, values: Mapping[str, int], are_scribbles: bool
) -> SegmentedFrame:
    found = (segment_bones if are_scribbles else finish_bones)(ct, labels, names=values)
    parts = found.labels, found.uncertainty, found.doubts, found.mirrored
    return SegmentedFrame(frame, Segmentation(*parts, notes=found.notes))


def sample_labels(prior: Prior, seed: int) -> Array:
    return sample_prior(prior, seed=seed).labels


@dataclass(frozen=True, eq=False)
class DemoScans:
    example: Volume
    labels: Volume
    names: Mapping[int, str]
    other: Volume


def demo_scans() -> DemoScans:
    from osteoshape.simulation.anatomy import LABELS
    from osteoshape.simulation.scans import scan_knee

    names = {value: name for name, value in LABELS.items()}
    other, _ = scan_knee(shipped_knee(), seed=0)
    return DemoScans(*scan_knee(shipped_person(0), seed=1), names, other)
