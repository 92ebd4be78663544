"""Trials that are ten times the usual size in one way each."""

import numpy as np
import tifffile
from vtkmodules.vtkFiltersModeling import vtkLinearSubdivisionFilter
from vtkmodules.vtkIOGeometry import vtkSTLWriter

from osteoshape.geometry.polydata import run_filter, to_polydata
from osteoshape.geometry.rigid import make_pose
from osteoshape.geometry.simplify import simplify
from osteoshape.geometry.volume import Volume
from osteoshape.io.images.volumes import write_volume
from osteoshape.io.meshes.bone_surfaces import read_model
from osteoshape.io.trial_writer import write_simulated_trial
from osteoshape.simulation.flesh import AIR_HU
from osteoshape.simulation.knee import simulate_knee
from osteoshape.simulation.phantom import KneePhantom
from Testing.benchmarks.tracking.no_ct import leg
from Testing.support.dicom import write_dicom

PERSON, SIDE, SEED = "z027", "right", 11
VIEWS = "cam1", "cam2"
LEG_SPACING = np.array([0.7, 0.7, 1.1])
LEG_BOX = np.array([[-100, -90, -410], [100, 110, 468.5]])


def variant(trial, name, *changes):
    text = trial.read_text("utf-8")
    for old, new in changes:
        assert old in text
        text = text.replace(old, new, 1 if old.startswith("model") else -1)
    trial.with_name(name).write_text(text, "utf-8")
    return trial.with_name(name)


def to_and_fro(source, folder, pairs, bones=1):
    """The first bones of the trial in `source`, whose frames are played forwards and backwards."""
    folder.mkdir()
    for file in source.glob("*.*"):
        (folder / file.name).write_bytes(file.read_bytes())
    for view in VIEWS:
        files = sorted((source / view).iterdir())
        files += files[-2:0:-1]
        (folder / view).mkdir()
        for n in range(pairs):
            (folder / view / f"{n}.png").symlink_to(files[n % len(files)].absolute())
    trial = folder / "trial.toml"
    tables = trial.read_text("utf-8").split("[[bone]]")
    trial.write_text("[[bone]]".join(tables[: 1 + bones]), "utf-8")
    return trial


def large_frames(folder):
    """Six pairs of 2048² as 8-bit PNG, 16-bit TIFF and DICOM."""
    knee = simulate_knee(
        leg(PERSON, SIDE), side=SIDE, frames=6, flexion=15, size=2048, view_angle=80, seed=SEED
    )
    trial = write_simulated_trial(folder, knee)
    for view, frames in zip(VIEWS, knee.frames, strict=True):
        deep = 16 * frames.astype(np.uint16)
        tifffile.imwrite(folder / f"{view}.tif", deep, photometric="minisblack")
        write_dicom(folder / f"{view}.dcm", deep)
    return trial, *(
        variant(trial, f"{kind}.toml", *((f'"{view}"', f'"{view}.{kind}"') for view in VIEWS))
        for kind in ("tif", "dcm")
    )


def whole_leg(trial):
    """The trial of `large_frames`, with a CT of 512 × 512 × 800 from hip to ankle."""
    texture, noise = np.random.default_rng(SEED).spawn(2)
    scans = KneePhantom(leg(PERSON, SIDE), SIDE, texture).scan(LEG_SPACING, noise, LEG_BOX)
    for name, scan, empty in zip(("leg", "leg-bones"), scans, (AIR_HU, 0), strict=True):
        missing = np.subtract((800, 512, 512), scan.voxels.shape)
        borders = np.column_stack([missing // 2, missing - missing // 2])
        voxels = np.pad(scan.voxels, borders, constant_values=empty)
        affine = scan.affine @ make_pose(np.eye(3), -borders[::-1, 0])
        write_volume(trial.with_name(f"{name}.nrrd"), Volume(voxels, affine))
    return variant(trial, "leg.toml", ('"ct.nrrd', '"leg.nrrd'), ('"bones.nrrd', '"leg-bones.nrrd'))


def fine_mesh(trial):
    """The trial of `large_frames`, with a femur of two million triangles."""
    femur = simplify(read_model(trial.with_name("bones.nrrd"), 1), 2_000_000 // 4**3)
    divide, writer = vtkLinearSubdivisionFilter(), vtkSTLWriter()
    divide.SetNumberOfSubdivisions(3)
    writer.SetInputData(run_filter(divide, to_polydata(femur)))
    writer.SetFileTypeToBinary()
    writer.SetFileName(str(trial.with_name("femur.stl")))
    writer.Write()
    changes = ('model = "bones.nrrd"', 'model = "femur.stl"'), ("label = 1", "")
    return variant(trial, "stl.toml", *changes)
