"""How a projected CT changes as the bone moves."""

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.compiled import kernel
from osteoshape.geometry.camera import Camera
from osteoshape.registration.intensity.shadow import Shadow
from osteoshape.registration.intensity.sharpness import resharpened
from osteoshape.registration.intensity.weights import add_products


def normal_equations(
    shadow: Shadow,
    softness: Floats,
    frame: tuple[Floats, Floats, Floats],
    camera: Camera,
    pivot: Floats,
    depth: float,
    block: int,
) -> Floats:
    """[JᵀWJ | JᵀWr] (n, 6, 7), from each square of `block` pixels that the shadow reaches.

    Its moment is about `depth`. `frame` is the camera's gain, weights and residual.
    """
    (fu, skew, cu), (_, fv, cv) = camera.K[:2].tolist()
    intrinsics = np.array([fu, fv, skew, cu - shadow.left, cv - shadow.top], np.float32)
    systems = _camera_equations(shadow, softness, *frame, intrinsics, np.float32(depth), block)
    # The motion about (0, 0, depth) along the camera's axes, for a motion about the pivot.
    x, y, z = camera.R @ pivot + camera.t - (0, 0, depth)
    change = np.eye(7)
    change[:3, :3] = change[3:6, 3:6] = camera.R
    change[:3, 3:6] = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]]) @ camera.R
    in_world: Floats = change[:6, :6].T @ systems @ change
    return in_world


@kernel
def _camera_equations(
    shadow: Shadow,
    softness: Floats,
    gain: Floats,
    weights: Floats,
    residual: Floats,
    intrinsics: Floats,
    depth: np.float32,
    block: int,
) -> Floats:
    """Derivatives come from the projection and its first moment in depth, not from more rays.

    A rigid motion moves the shadow of depth z at a speed that is nearly linear in z, so the change
    of a pixel is −∇(∫f)·v(depth) − ∇(∫f·(z − depth))·v′(depth). The motion is along the camera's
    axes, about the point (0, 0, depth).
    """
    detail, moment = resharpened(shadow.detail, softness), resharpened(shadow.moment, softness)
    height, width = detail.shape
    fu, fv, skew, cu, cv = intrinsics
    systems = np.zeros(((height // block + 1) * (width // block + 1), 6, 7))
    terms = np.empty((7, block * block), np.float32)
    used, one = 0, np.uint64(1)
    for top in range(0, height, block):
        for left in range(0, width, block):
            count = np.uint64(0)
            for v in range(np.uint64(max(top, 1)), np.uint64(min(top + block, height - 1))):
                y, row = (np.float32(v) - cv) / fv, shadow.top + np.int64(v)
                weight, gains = weights[row, shadow.left :], gain[row, shadow.left :]
                residuals = residual[row, shadow.left :]
                for u in range(np.uint64(max(left, 1)), np.uint64(min(left + block, width - 1))):
                    du = detail[v, u + one] - detail[v, u - one]
                    dv = detail[v + one, u] - detail[v - one, u]
                    if weight[u] == 0 or (du == 0 and dv == 0):
                        continue
                    mu = moment[v, u + one] - moment[v, u - one]
                    mv = moment[v + one, u] - moment[v - one, u]
                    x, root = (np.float32(u) - cu - skew * y) / fu, np.sqrt(weight[u])
                    scale = np.float32(-0.5) * root * gains[u] / depth
                    far_x, far_y = scale * fu * mu, scale * (skew * mu + fv * mv)
                    far_z = -x * far_x - y * far_y
                    along_x = scale * fu * du - far_x / depth
                    along_y = scale * (skew * du + fv * dv) - far_y / depth
                    along_z = -x * along_x - y * along_y
                    terms[0, count], terms[1, count], terms[2, count] = along_x, along_y, along_z
                    terms[3, count] = y * (depth * along_z + far_z) - far_y
                    terms[4, count] = far_x - x * (depth * along_z + far_z)
                    terms[5, count] = x * (depth * along_y + far_y) - y * (depth * along_x + far_x)
                    terms[6, count] = root * residuals[u]
                    count += one
            if count:
                add_products(terms, count, systems[used])
                used += 1
    return systems[:used]
