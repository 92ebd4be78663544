"""The registration paper's algorithm, written plainly: the oracle and the baseline.

Equation numbers are the paper's. Where it segments contours by hand, this uses Canny's edges.
"""

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation


def posteriors(x, y, variances, c):
    """Equation (19): p[m, n] for silhouette pixels x (M, 2) and contour pixels y (N, 2)."""
    squared = ((x[:, None, :] - y[None, :, :]) ** 2).sum(axis=2)
    # Without the cap, most of the time would go on numbers too small to matter.
    densities = np.exp(-np.minimum(squared / (2 * variances[:, None]), 50)) / variances[:, None]
    return densities / (densities.sum(axis=0) + c)


def virtual_observations(p, y):
    """Equation (21)."""
    weights = p.sum(axis=1)
    return weights, p @ y / np.maximum(weights, 1e-300)[:, None]


def new_variances(p, x, y):
    """Equation (25)."""
    squared = ((x[:, None, :] - y[None, :, :]) ** 2).sum(axis=2)
    return (p * squared).sum(axis=1) / np.maximum(2 * p.sum(axis=1), 1e-300)


def canny(image, sigma=1.5, strongest=0.05):
    """The pixels (N, 2) of the strongest share of the gradient's ridges."""
    dv = ndimage.gaussian_filter(image.astype(float), sigma, order=(1, 0))
    du = ndimage.gaussian_filter(image.astype(float), sigma, order=(0, 1))
    size = np.hypot(du, dv) + 1e-12
    v, u = np.indices(image.shape)
    ahead = ndimage.map_coordinates(size, [v + dv / size, u + du / size], order=1)
    behind = ndimage.map_coordinates(size, [v - dv / size, u - du / size], order=1)
    ridge = (size > ahead) & (size >= behind) & (size > 1e-6)
    ridge &= size > np.quantile(size[ridge], 1 - strongest)
    return np.column_stack([u[ridge], v[ridge]]).astype(float)


def silhouette(vertices, faces, source):
    """The vertices shared by a triangle that faces the source and one that does not."""
    a, b, c = vertices[faces.T]
    facing = (np.cross(b - a, c - a) * (source - a)).sum(axis=1) > 0
    return np.intersect1d(faces[facing], faces[~facing])


def register(vertices, faces, cameras, images, pose, iterations=12, sigma=24.0, radius=10.0):
    """Fit a welded mesh. Variances are annealed from `sigma`, since (25) alone collapses."""
    contours = [
        _contour(*pair, vertices, pose, 3 * sigma) for pair in zip(cameras, images, strict=True)
    ]
    variances = np.full((len(cameras), len(vertices)), sigma**2)
    for floor in np.geomspace(sigma, 1.2, iterations):
        world = vertices @ pose[:3, :3].T + pose[:3, 3]
        views, points, targets, weights = [], [], [], []
        for view, (camera, y) in enumerate(zip(cameras, contours, strict=True)):
            chosen = silhouette(world, faces, camera.source)
            spread = np.clip(variances[view, chosen], floor**2, 4 * floor**2)
            p = posteriors(camera.project(world[chosen]), y, spread, 2 / radius**2)
            nu, o = virtual_observations(p, y)
            rays = camera.back_project(o, 1.0) - camera.source
            rays /= np.linalg.norm(rays, axis=1, keepdims=True)
            reach = ((world[chosen] - camera.source) * rays).sum(axis=1, keepdims=True)
            views.append((chosen, p))
            points.append(world[chosen])
            targets.append(camera.source + reach * rays)
            weights.append(nu / spread)
        pose = _align(*map(np.concatenate, (points, targets, weights))) @ pose
        world = vertices @ pose[:3, :3].T + pose[:3, 3]
        for view, (chosen, p) in enumerate(views):
            x = cameras[view].project(world[chosen])
            variances[view, chosen] = new_variances(p, x, contours[view])
    return pose


def _contour(camera, image, vertices, pose, margin):
    pixels = camera.project(vertices @ pose[:3, :3].T + pose[:3, 3])
    left, top = np.maximum(pixels.min(axis=0) - margin, 0).astype(int)
    right, bottom = (pixels.max(axis=0) + margin).astype(int)
    return canny(image[top:bottom, left:right]) + np.array([left, top])


def _align(points, targets, weights):
    """Equation (24): the weighted rigid fit of 3-D points to 3-D points."""
    here, there = (np.average(each, axis=0, weights=weights) for each in (points, targets))
    rotation = Rotation.align_vectors(targets - there, points - here, weights)[0].as_matrix()
    step = np.eye(4)
    step[:3, :3], step[:3, 3] = rotation, there - rotation @ here
    return step
