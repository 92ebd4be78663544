"""A biplane DICOM trial of a moving box, in which every file is named after the patient."""

import numpy as np
from PIL import Image, ImageDraw
from scipy.spatial import ConvexHull

from Testing.support.dicom import GEOMETRY, write_ct, write_dicom

SHIFTS = np.array([[3.0, -2, 1], [5, -1, 2]])
_CORNERS = np.array([(x, y, z) for x in (-25, 25) for y in (-15, 15) for z in (-20, 20)], float)
_FACES = "1 2 4 3", "5 7 8 6", "1 5 6 2", "3 4 8 7", "1 3 7 5", "2 6 8 4"
_SIZE = 256
_BONE = """[[bone]]
name = "box"
model = "Zyxwv.obj"
ct = "Zyxwv CT"
material = "metal"
start = [[1, 0, 0, 3], [0, 1, 0, 0], [0, 0, 1, 0]]
"""


def _shadow(points, degrees):
    """As seen from a detector that has turned from the patient's front towards their left."""
    sine, cosine = np.sin(np.radians(degrees)), np.cos(np.radians(degrees))
    magnification = 1200 / (800 + points @ [sine, -cosine, 0])
    mm = np.column_stack([points @ [cosine, sine, 0], -points[:, 2]]) * magnification[:, None]
    fine = (mm / 0.5 + _SIZE / 2) * 8
    picture = Image.new("L", (_SIZE * 8, _SIZE * 8), 200)
    ImageDraw.Draw(picture).polygon(fine[ConvexHull(fine).vertices].ravel().tolist(), 60)
    return np.random.default_rng(0).normal(picture.reduce(8), 2).astype(np.uint8)


def write_dicom_trial(folder):
    folder, text = folder / "Zyxwv Qqq", _BONE
    voxels = np.pad(np.full((16, 12, 20), 2500, np.uint16), 4, constant_values=1024)
    corners = [[-33.75, -23.75, z] for z in np.arange(-28.75, 29, 2.5)]
    write_ct(folder / "Zyxwv CT", voxels, corners, PixelSpacing=[2.5, 2.5])
    lines = [*(f"v {x} {y} {z}" for x, y, z in _CORNERS), *(f"f {face}" for face in _FACES), ""]
    (folder / "Zyxwv.obj").write_text("\n".join(lines))
    for name, degrees in ("Zyxwv right.dcm", -35), ("Zyxwv left", 35):
        frames = np.array([_shadow(_CORNERS + shift, degrees) for shift in SHIFTS])
        tags = {"PositionerPrimaryAngle": degrees, "ImagerPixelSpacing": [0.5, 0.5]}
        write_dicom(folder / name, frames, bits=8, FrameTime=40, **GEOMETRY | tags)
        text += f'[[view]]\ncalibration = "{name}"\nframes = "{name}"\n'
    (folder / "Zyxwv.toml").write_text(text)
    return folder / "Zyxwv.toml"


def names_the_patient(text):
    return any(word in text for word in ("Zyxwv", "19310417"))
