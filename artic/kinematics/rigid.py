"""Rigid movement: a rotation and a translation, with no reflection and no scaling."""

from dataclasses import dataclass, replace

import numpy as np

from artic.core.arrays import Array
from artic.core.compiled import kernel
from artic.core.errors import InputError
from artic.core.recording import Recording, in_space
from artic.kinematics.filters import as_floats


@dataclass(frozen=True, eq=False)
class Rigid:
    """The movement ``rotation @ point + translation``, fixed or one for each sample.

    Attributes
    ----------
    rotation
        (3, 3) or (time, 3, 3); NaN where the movement is unknown.
    translation
        (3,) or (time, 3), in mm.
    """

    rotation: Array
    translation: Array

    def turn(self, vectors: Array) -> Array:
        """Rotate (time, n, 3) vectors."""
        return self._move(vectors, np.zeros(self.translation.shape))

    def move(self, points: Array) -> Array:
        """Move (time, n, 3) points."""
        return self._move(points, self.translation)

    def _move(self, points: Array, translation: Array) -> Array:
        if self.rotation.ndim == 3 and len(self.rotation) not in (1, len(points)):
            raise InputError(f"Expected {len(self.rotation)} samples to move; got {len(points)}.")
        moved = np.array(as_floats(points), order="C")
        rotation = np.array(self.rotation, float, order="C").reshape(-1, 3, 3)
        translation = np.broadcast_to(translation, (len(rotation), 3))
        _move(moved, rotation, np.array(translation, float, order="C"))
        return moved

    def apply(self, recording: Recording) -> Recording:
        """Move every sensor and rotate its orientation. Midsagittal data stays in its plane."""
        if len(recording.axes) == 2:
            return replace(recording, positions=self.move(in_space(recording.positions))[..., ::2])
        orientations, rolls = recording.orientations, recording.rolls
        return replace(
            recording,
            positions=self.move(recording.positions),
            orientations=None if orientations is None else self.turn(orientations),
            rolls=None if rolls is None else self.turn(rolls),
        )


def fit_rigid(points: Array, template: Array, *, min_width: float = 3.0) -> tuple[Rigid, Array]:
    """Find, for each sample, the rigid movement that takes points closest to a template.

    The least-squares rotation comes from Markley's closed form, which needs no decomposition.

    Parameters
    ----------
    points
        (time, n, 3) in mm. Missing points are left out of their sample's fit.
    template
        (n, 3) in mm.
    min_width
        A sample has no fit unless its points stray about this many mm from a straight line,
        as the rotation about that line would be noise.

    Returns
    -------
    movement : Rigid
    residual : Array
        (time,) the mean distance that is left between the points and the template, in mm.
    """
    n_samples = len(points)
    rotation, translation = np.full((n_samples, 3, 3), np.nan), np.full((n_samples, 3), np.nan)
    residual = np.full(n_samples, np.nan)
    points, template = (np.array(a, np.float64, order="C") for a in (points, template))
    _fit(points, template, float(min_width), rotation, translation, residual)
    return Rigid(rotation, translation), residual


@kernel
def _move(points: Array, rotation: Array, translation: Array) -> None:
    for t in range(len(points)):
        k = t if len(rotation) > 1 else 0
        a, b, c = rotation[k, 0, 0], rotation[k, 0, 1], rotation[k, 0, 2]
        d, e, f = rotation[k, 1, 0], rotation[k, 1, 1], rotation[k, 1, 2]
        g, h, i = rotation[k, 2, 0], rotation[k, 2, 1], rotation[k, 2, 2]
        u, v, w = translation[k, 0], translation[k, 1], translation[k, 2]
        for p in range(points.shape[1]):
            x, y, z = points[t, p, 0], points[t, p, 1], points[t, p, 2]
            points[t, p, 0] = a * x + b * y + c * z + u
            points[t, p, 1] = d * x + e * y + f * z + v
            points[t, p, 2] = g * x + h * y + i * z + w


@kernel
def _fit(
    points: Array,
    template: Array,
    min_width: float,
    rotation: Array,
    translation: Array,
    residual: Array,
) -> None:
    n_points = len(template)
    used, centres, cross = np.empty(n_points, np.bool_), np.empty((2, 3)), np.empty((3, 3))
    for t in range(len(points)):
        count = 0
        for i in range(3):
            centres[0, i] = centres[1, i] = cross[i, 0] = cross[i, 1] = cross[i, 2] = 0.0
        for p in range(n_points):
            total = 0.0
            for i in range(3):
                total += points[t, p, i] + template[p, i]
            used[p] = np.isfinite(total)
            if used[p]:
                count += 1
                for i in range(3):
                    centres[0, i] += points[t, p, i]
                    centres[1, i] += template[p, i]
                    for j in range(3):
                        cross[i, j] += template[p, i] * points[t, p, j]
        if count < 3:
            continue
        for i in range(3):
            for j in range(3):
                cross[i, j] -= centres[1, i] * centres[0, j] / count
        if not _rotation(cross, min_width, rotation[t]):
            continue
        for i in range(3):
            shift = centres[1, i]
            for j in range(3):
                shift -= rotation[t, i, j] * centres[0, j]
            translation[t, i] = shift / count
        residual[t] = 0.0
        for p in range(n_points):
            if used[p]:
                square = 0.0
                for i in range(3):
                    left = translation[t, i] - template[p, i]
                    for j in range(3):
                        left += rotation[t, i, j] * points[t, p, j]
                    square += left * left
                residual[t] += np.sqrt(square) / count


@kernel
def _rotation(cross: Array, min_width: float, out: Array) -> bool:
    """Write the rotation R that maximises trace(R.T @ cross), if it is well defined."""
    norm = cofactor_norm = determinant = 0.0
    for i in range(3):
        for j in range(3):
            a, b, c, d = (i + 1) % 3, (i + 2) % 3, (j + 1) % 3, (j + 2) % 3
            out[i, j] = cross[a, c] * cross[b, d] - cross[a, d] * cross[b, c]
            norm += cross[i, j] ** 2
            cofactor_norm += out[i, j] ** 2
            determinant += cross[i, j] * out[i, j] / 3
    # The maximum is the largest root of a quartic; Newton's method falls to it from this bound.
    top = np.sqrt(norm + 2 * np.sqrt(3 * cofactor_norm))
    for _ in range(50):
        excess = top * top - norm
        value = excess * excess - 8 * top * determinant - 4 * cofactor_norm
        step = value / (4 * top * excess - 8 * determinant)
        top -= step
        if not step > 1e-9 * top:
            break
    half = (top * top - norm) / 2
    scale = half * top - determinant
    defined = scale > (top * min_width) ** 2 / 2
    for i in range(3):
        for j in range(3):
            cubed = 0.0
            for k in range(3):
                for m in range(3):
                    cubed += cross[i, k] * cross[m, k] * cross[m, j]
            value = ((half + norm) * cross[i, j] + top * out[i, j] - cubed) / scale
            out[i, j] = value if defined else np.nan
    return bool(defined)
