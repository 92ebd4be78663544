"""Everything that is learnt from examples, as plain arrays."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from osteoshape.arrays import Array, Floats, Ints
from osteoshape.errors import InputError
from osteoshape.gibbs.appearance import Appearance
from osteoshape.gibbs.field import GibbsField
from osteoshape.segmentation.knee.prior import FoundKnee
from osteoshape.segmentation.learnt.classifier import PixelClassifier


@dataclass(frozen=True, eq=False)
class Prior:
    """A Gibbs field, with everything else that is needed to segment an image.

    Attributes:
        field: The shape prior. Its labels are parts, and its sites are cells.
        part_classes: For each part, the index of its class.
        values: For each class, its value in label maps.
        pair_frequencies: How often each pair of parts occurs at each offset, for joining.
        part_frequencies: How often each part occurs.
        names: For each class, its name; or nothing.
        appearance: What each part looks like, if there were images.
        pixel: The training images' pixel size along each upright axis.
        cell: A cell's size along each upright axis. Without it, a cell is a pixel as stored.
        absolute: Whether grey values mean the same in every image.
        edge_weight: For potentials in closed form, the weight that each offset was given.
        apart: Whether objects of different classes stay apart, so that each body has one class.
        classifier: Places the borders at full size.
        negative: Whether images are turned into their negatives first.
        sizes: The examples' `layout.size_limits`.
        together: Whether the classes always lay close together, as the bones of a joint do.
        history: For each step that made this prior, the version and the options, as JSON.
    """

    field: GibbsField
    part_classes: Ints
    values: Ints
    pair_frequencies: Floats
    part_frequencies: Floats
    names: tuple[str, ...] = ()
    appearance: Appearance | None = None
    pixel: Floats | None = None
    cell: Floats | None = None
    absolute: bool = False
    edge_weight: float = 0.0
    apart: bool = False
    classifier: PixelClassifier | None = None
    negative: bool = False
    sizes: Floats | None = None
    together: bool = False
    history: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        parts, classes = self.field.unary.shape, np.arange(self.values.size)
        if self.part_classes.shape != parts or set(self.part_classes) != set(classes):
            raise InputError("each part needs a class, and each class a part")
        if self.values.ndim != 1 or len(self.names) not in (0, len(classes)):
            raise InputError("each class needs one value, and one name or none")
        shapes = self.pair_frequencies.shape, self.part_frequencies.shape
        if shapes != (self.field.potentials.shape, parts):
            raise InputError("the frequencies do not match the potentials")
        if self.appearance is not None and self.appearance.weights.shape[:1] != parts:
            raise InputError("each part needs an appearance")
        if self.sizes is not None and self.sizes.shape != (len(classes) - 1, 3):
            raise InputError("each class but the first needs three sizes")
        for size in (self.pixel, self.cell):
            if size is not None and (size.shape != (self.field.dimensions,) or size.min() <= 0):
                raise InputError("a pixel or cell needs a positive size along each axis")

    @property
    def label_values(self) -> Ints:
        """`values` in the smallest type that holds them."""
        return self.values.astype(np.min_scalar_type(self.values.max()))


@dataclass(frozen=True, eq=False)
class Segmentation:
    """The result of segmenting one image.

    Attributes:
        labels: The value of each pixel's likeliest class.
        uncertainty: The probability that this is not its class, in per cent.
        doubts: Why the result as a whole should not be trusted, if it should not.
        mirrored: Whether some objects were found as the mirror image of the examples.
        knees: With the knee prior, each knee that was found, the left first.
        notes: What else the user should know, as sentences. By default they are the knees'.
    """

    labels: Array
    uncertainty: Array
    doubts: tuple[str, ...]
    mirrored: bool
    knees: tuple[FoundKnee, ...] = dataclasses.field(default=(), kw_only=True)
    notes: tuple[str, ...] = dataclasses.field(default=(), kw_only=True)

    def __post_init__(self) -> None:
        of_knees = tuple(note for knee in self.knees for note in knee.notes)
        object.__setattr__(self, "notes", self.notes or of_knees)

    @property
    def remark(self) -> str:
        """A warning to show with the result, or an empty string."""
        doubts = f"Doubtful: {'; '.join(self.doubts)}. Check the result." if self.doubts else ""
        side = "Found a mirror image of the examples: the other side." if self.mirrored else ""
        if self.knees:
            side = f"Found {' and '.join(f'a {knee.side} knee' for knee in self.knees)}."
        return " ".join(filter(None, (doubts, side, *self.notes)))
