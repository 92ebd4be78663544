"""Simulated X-rays of a femur, tracked with a shape model that has never seen it."""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from vtkmodules.vtkFiltersCore import vtkImplicitPolyDataDistance

from osteoshape.geometry.label_surface import label_surface
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.polydata import to_polydata
from osteoshape.geometry.rigid import make_pose, move_pose, pose_error, transform_points
from osteoshape.geometry.volume import Volume


def scanned_femur(knee):
    return label_surface(Volume(knee.labels.voxels == 1, knee.labels.affine))


def rough_start(mean, femur, pose):
    """Where a user might drag `mean`: about 5 mm and 5° from its best fit to the distal `femur`."""
    tree, points = KDTree(mean.vertices), femur.vertices[::40]
    distal = mean.vertices[mean.vertices[:, 2] < mean.vertices[:, 2].min() + np.ptp(points[:, 2])]
    fits = []
    for degrees in range(0, 360, 60):
        rotation, matches = Rotation.from_euler("z", degrees, degrees=True), distal
        for _ in range(30):
            into = make_pose(rotation.as_matrix(), matches.mean(0) - rotation.apply(points.mean(0)))
            distances, nearest = tree.query(transform_points(into, points))
            matches = mean.vertices[nearest]
            rotation = Rotation.align_vectors(matches - matches.mean(0), points - points.mean(0))[0]
        fits.append((distances.mean(), into))
    into = min(fits, key=lambda fit: fit[0])[1]
    return move_pose(pose @ np.linalg.inv(into), distal.mean(0), [3, -3, 3], [3, 3, -3])


def surface_rms(fitted, pose, femur, true_pose, cameras):
    """From the true surface to the fitted one, inside every view's round field."""
    uncut = femur.vertices[femur.vertices[:, 2] < femur.vertices[:, 2].max() - 25]
    points = transform_points(true_pose, uncut[::20])
    for camera in cameras:
        offsets = camera.project(points) - (camera.width / 2, camera.height / 2)
        points = points[np.linalg.norm(offsets, axis=1) < 0.48 * camera.width]
    distance = vtkImplicitPolyDataDistance()
    distance.SetInput(to_polydata(Mesh(transform_points(pose, fitted.vertices), fitted.faces)))
    return np.sqrt(np.mean([distance.EvaluateFunction(point) ** 2 for point in points]))


def motion_errors(poses, truth, femur):
    """Of the motion since the first frame, at the centre of the scanned part."""
    link = np.linalg.inv(poses[0]) @ truth[0]
    return np.array(
        [pose_error(a @ link, b, femur.centre) for a, b in zip(poses, truth, strict=True)]
    )
