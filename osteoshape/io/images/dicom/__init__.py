"""DICOM X-ray runs and CT series. Only geometry, times and pixels are taken from the tags."""

from osteoshape.io.images.dicom.camera import is_mirrored, nominal_camera
from osteoshape.io.images.dicom.ct import read_ct
from osteoshape.io.images.dicom.run import DicomRun

__all__ = ["DicomRun", "is_mirrored", "nominal_camera", "read_ct"]
