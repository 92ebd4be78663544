"""The automatic segmentations of a trial's CTs, kept in the folder of its results."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from osteoshape.errors import InputError
from osteoshape.geometry.volume import Volume
from osteoshape.io.files.reading import not_as_inputs
from osteoshape.io.images.label_names import write_labels
from osteoshape.io.images.rasters import RECORD_KEY, Raster
from osteoshape.io.images.volumes import image_of, read_layers
from osteoshape.io.trials.fingerprint import fingerprint
from osteoshape.kinematics.segmented import SegmentedScan
from osteoshape.segmentation.knee.prior import bone_names

_STEM, _SUFFIX = "segmentation", ".seg.nrrd"
_RECORDED = "ct_hash", "version", "sides", "doubts", "notes"


def write_scans(folder: Path, scans: Iterable[SegmentedScan]) -> None:
    for number, scan in enumerate(scans, 1):
        record = {key: getattr(scan, key) for key in _RECORDED} | {
            "step": "segment",
            # In full, which the header's own digits may not be.
            "affine": scan.labels.affine.tolist(),
            "labels_hash": fingerprint(scan.labels.voxels),
        }
        path = folder / f"{_STEM}{f'-{number}' * (number > 1)}{_SUFFIX}"
        grid = Raster(image_of(scan.labels), placed=True)
        write_labels(path, grid, scan.labels.voxels, bone_names(scan.sides), json.dumps(record))


def saved_scans(folder: Path) -> Iterator[SegmentedScan]:
    """Those that are as they were written. Any other is made again from its CT."""
    for path in sorted(folder.glob(f"{_STEM}*{_SUFFIX}")):
        with suppress(InputError, ValueError, LookupError, TypeError):
            with not_as_inputs():
                [stored], metadata = read_layers(path)
            record = json.loads(metadata[RECORD_KEY])
            if fingerprint(stored.voxels) == record["labels_hash"]:
                labels = Volume(np.array(stored.voxels), np.array(record["affine"]))
                yield SegmentedScan(labels, **{key: record[key] for key in _RECORDED})
