"""Compiled patch alignment: Lucas-Kanade between frames, and inverse compositional affine alignment with templates.

Both maximise the zero-mean normalised cross-correlation (NCC), so gain and bias may differ between the images.
"""

import numpy as np
from numba import njit

from motionscape.core.arrays import Array

PAD = 16  # pixels of border around each level of a pyramid
WINDOW = 12  # side of the Lucas-Kanade window, in pixels
SIDE = 15  # side of a track's template, in pixels
AREA = SIDE * SIDE
LK_ITERATIONS, AFFINE_ITERATIONS = 10, 4
LK_TOLERANCE_PX2, AFFINE_TOLERANCE_PX2 = 0.003, 0.002  # the squared step at which each has converged
APERTURE_DAMPING = 0.01  # share of the structure tensor's trace
MIN_LK_NCC = 0.4  # under this, the prediction is kept
f32, index = np.float32, np.uint64  # unsigned indices let loops vectorise
compiled = njit(cache=True, fastmath=True, error_model="numpy", nogil=True)
# A cached helper would be optimised differently from a fresh one, and a first run would differ from the next.
inlined = njit(fastmath=True, error_model="numpy", forceinline=True)


@inlined
def _sample(image: Array, x: float, y: float, shape: Array, side: int, out: Array) -> None:
    """A square of pixels around (x, y), whose axes are the columns of `shape`."""
    height, width = image.shape
    a, b, c, d = f32(shape[0, 0]), f32(shape[0, 1]), f32(shape[1, 0]), f32(shape[1, 1])
    half, right, bottom = f32(side - 1) / f32(2), f32(width - 2), f32(height - 2)
    for row in range(side):
        x0 = f32(x + PAD) + b * (f32(row) - half) - a * half
        y0 = f32(y + PAD) + d * (f32(row) - half) - c * half
        for column in range(side):
            u = min(max(x0 + a * f32(column), f32(0)), right)
            v = min(max(y0 + c * f32(column), f32(0)), bottom)
            iu, iv = np.int32(u), np.int32(v)
            du, dv, i, j, one = u - f32(iu), v - f32(iv), index(iv), index(iu), index(1)
            upper = image[i, j] + du * (image[i, j + one] - image[i, j])
            lower = image[i + one, j] + du * (image[i + one, j + one] - image[i + one, j])
            out[index(row * side + column)] = upper + dv * (lower - upper)


@inlined
def _normalise(values: Array) -> float:
    """To zero mean and unit length, which is returned."""
    mean, power = f32(0), f32(1e-3)
    for i in range(len(values)):
        mean += values[i]
    mean /= f32(len(values))
    for i in range(len(values)):
        power += (values[i] - mean) * (values[i] - mean)
    gain = f32(1) / np.sqrt(power)
    for i in range(len(values)):
        values[i] = (values[i] - mean) * gain
    return 1 / gain


@inlined
def _differentiate(bordered: Array, side: int, patch: Array, dx: Array, dy: Array) -> float:
    """The normalised interior of a square with a one-pixel border, and its gradients. Returns its contrast."""
    stride, one = index(side + 2), index(1)
    for row in range(side):
        for column in range(side):
            i, j = index(row * side + column), index((row + 1) * (side + 2) + column + 1)
            patch[i], dx[i], dy[i] = (
                bordered[j],
                bordered[j + one] - bordered[j - one],
                bordered[j + stride] - bordered[j - stride],
            )
    length = _normalise(patch)
    for n in range(len(patch)):
        dx[n] *= f32(0.5 / length)
        dy[n] *= f32(0.5 / length)
    return length / side


@inlined
def _project_out(descent: Array, pattern: Array) -> None:
    """Projects a unit vector out of a steepest-descent image."""
    along = f32(0)
    for i in range(len(pattern)):
        along += descent[i] * pattern[i]
    for i in range(len(pattern)):
        descent[i] -= along * pattern[i]


@inlined
def _blur_basis(bordered: Array, side: int, patch: Array, out: Array) -> None:
    """An orthonormal basis of the patch's second derivatives, which span any small change of blur."""
    down, one = index(side + 2), index(1)
    for row in range(side):
        for column in range(side):
            i, j = index(row * side + column), index((row + 1) * (side + 2) + column + 1)
            out[0, i] = bordered[j + one] + bordered[j - one] - f32(2) * bordered[j]
            out[1, i] = bordered[j + down] + bordered[j - down] - f32(2) * bordered[j]
            out[2, i] = (
                bordered[j + down + one]
                + bordered[j - down - one]
                - bordered[j + down - one]
                - bordered[j - down + one]
            )
    for n in range(3):
        _project_out_lighting(out[n], patch)
        for k in range(n):
            _project_out(out[n], out[k])
        _normalise(out[n])


@inlined
def _project_out_lighting(descent: Array, patch: Array) -> None:
    """Projects gain and bias out of a steepest-descent image."""
    mean, along = f32(0), f32(0)
    for i in range(len(patch)):
        mean += descent[i]
        along += descent[i] * patch[i]
    for i in range(len(patch)):
        descent[i] -= mean / f32(len(patch)) + along * patch[i]


@compiled
def lucas_kanade(before: Array, after: Array, xy: Array, back: Array, moved: Array, ncc: Array) -> None:
    """Lucas-Kanade on one pyramid level. Improves `moved`; `back` maps offsets around it to offsets around `xy`."""
    bordered = np.empty((WINDOW + 2) ** 2, f32)
    patch, dx, dy, seen = (
        np.empty(WINDOW**2, f32),
        np.empty(WINDOW**2, f32),
        np.empty(WINDOW**2, f32),
        bordered[: WINDOW**2],
    )
    corner, one = PAD - (WINDOW - 1) / 2, index(1)
    for t in range(len(xy)):
        _sample(before, xy[t, 0], xy[t, 1], back[t], WINDOW + 2, bordered)
        _differentiate(bordered, WINDOW, patch, dx, dy)
        _project_out_lighting(dx, patch)
        _project_out_lighting(dy, patch)
        xx, cross, yy = f32(0), f32(0), f32(0)
        for i in range(WINDOW**2):
            xx, cross, yy = xx + dx[i] * dx[i], cross + dx[i] * dy[i], yy + dy[i] * dy[i]
        damping = APERTURE_DAMPING * (xx + yy) + 1e-6  # holds a point on an edge at its predicted place along the edge
        a, b, c = xx + damping, cross, yy + damping
        x, y, ncc[t] = moved[t, 0], moved[t, 1], -1.0
        for _ in range(LK_ITERATIONS):
            u, v = x + corner, y + corner
            if not (0 <= u < after.shape[1] - WINDOW - 1 and 0 <= v < after.shape[0] - WINDOW - 1):
                ncc[t] = -1.0
                break
            du, dv = f32(u - int(u)), f32(v - int(v))
            for row in range(WINDOW):
                for column in range(WINDOW):
                    k, j = index(int(v) + row), index(int(u) + column)
                    upper = after[k, j] + du * (after[k, j + one] - after[k, j])
                    lower = after[k + one, j] + du * (after[k + one, j + one] - after[k + one, j])
                    seen[index(row * WINDOW + column)] = upper + dv * (lower - upper)
            _normalise(seen)
            gradient_x, gradient_y, match = f32(0), f32(0), f32(0)
            for i in range(WINDOW**2):
                gradient_x, gradient_y, match = (
                    gradient_x + dx[i] * seen[i],
                    gradient_y + dy[i] * seen[i],
                    match + patch[i] * seen[i],
                )
            p, q = gradient_x + damping * (x - moved[t, 0]), gradient_y + damping * (y - moved[t, 1])
            step_x, step_y = (c * p - b * q) / (a * c - b * b), (a * q - b * p) / (a * c - b * b)
            x, y, ncc[t] = x - step_x, y - step_y, match
            if step_x * step_x + step_y * step_y < LK_TOLERANCE_PX2:
                break
        if ncc[t] > MIN_LK_NCC:
            moved[t, 0], moved[t, 1] = x, y


@compiled
def min_eigenvalues(image: Array, xy: Array, detail: Array) -> None:
    """The Shi-Tomasi score: the lesser eigenvalue of the gradients' covariance over a template's square."""
    for t in range(len(xy)):
        left = min(max(int(xy[t, 0] + 0.5) + PAD - SIDE // 2, 1), image.shape[1] - SIDE - 1)
        top = min(max(int(xy[t, 1] + 0.5) + PAD - SIDE // 2, 1), image.shape[0] - SIDE - 1)
        x = y = xx = cross = yy = f32(0)
        for i in range(top, top + SIDE):
            for j in range(left, left + SIDE):
                dx = image[index(i), index(j + 1)] - image[index(i), index(j - 1)]
                dy = image[index(i + 1), index(j)] - image[index(i - 1), index(j)]
                x, y, xx, cross, yy = x + dx, y + dy, xx + dx * dx, cross + dx * dy, yy + dy * dy
        a, b, c = xx - x * x / AREA, cross - x * y / AREA, yy - y * y / AREA
        detail[t] = ((a + c) / 2 - np.hypot((a - c) / 2, b)) / (4 * AREA)


@compiled
def extract_templates(
    image: Array, xy: Array, slots: Array, templates: Array, hessians: Array, contrasts: Array
) -> None:
    """Stores each patch with its steepest-descent images, for position (2) and warp (4), and their Hessian."""
    bordered, blur_basis, upright = np.empty((SIDE + 2) ** 2, f32), np.empty((3, AREA), f32), np.eye(2)
    for t in range(len(xy)):
        rows = templates[slots[t]]
        _sample(image, xy[t, 0], xy[t, 1], upright, SIDE + 2, bordered)
        contrasts[slots[t]] = _differentiate(bordered, SIDE, rows[6], rows[0], rows[1])
        for i in range(AREA):
            u, v = f32(i % SIDE - SIDE // 2), f32(i // SIDE - SIDE // 2)
            rows[2, i], rows[3, i], rows[4, i], rows[5, i] = (
                rows[0, i] * u,
                rows[0, i] * v,
                rows[1, i] * u,
                rows[1, i] * v,
            )
        _blur_basis(bordered, SIDE, rows[6], blur_basis)
        for j in range(6):
            _project_out_lighting(rows[j], rows[6])
            for k in range(3):
                _project_out(rows[j], blur_basis[k])
            for k in range(j + 1):
                total = f32(0)
                for i in range(AREA):
                    total += rows[j, i] * rows[k, i]
                hessians[slots[t], j, k] = hessians[slots[t], k, j] = total


@compiled
def align_affine(
    image: Array, slots: Array, templates: Array, inverses: Array, xy: Array, shape: Array, ncc: Array
) -> None:
    """Inverse compositional affine alignment with each track's template. Improves `xy` and `shape`."""
    seen, gradient, step = np.empty(AREA, f32), np.empty(7), np.empty(6)
    for t in range(len(xy)):
        rows, warp = templates[slots[t]], shape[t]
        for _ in range(AFFINE_ITERATIONS):
            _sample(image, xy[t, 0], xy[t, 1], warp, SIDE, seen)
            _normalise(seen)
            for j in range(7):
                total = f32(0)
                for i in range(AREA):
                    total += rows[j, i] * seen[i]
                gradient[j] = total
            for j in range(6):
                step[j] = 0.0
                for k in range(6):
                    step[j] += inverses[slots[t], j, k] * gradient[k]
            ncc[t] = gradient[6]
            for axis in range(2):
                a, b = warp[axis, 0], warp[axis, 1]
                warp[axis, 0], warp[axis, 1] = a - a * step[2] - b * step[4], b - a * step[3] - b * step[5]
                xy[t, axis] -= warp[axis, 0] * step[0] + warp[axis, 1] * step[1]
            if step[0] ** 2 + step[1] ** 2 < AFFINE_TOLERANCE_PX2:
                break


@compiled
def fit_local_affine(known: Array, x: Array, y: Array, reach: float, out: Array) -> None:
    """A local affine fit (2,3) around each (x, y) to `known`, whose rows are x, y, flow x, flow y and weight."""
    for t in range(len(x)):
        s = sx = sy = sxx = sxy = syy = su = sux = suy = sv = svx = svy = f32(0)
        for i in range(known.shape[1]):
            dx, dy = (known[0, i] - x[t]) * f32(1 / reach), (known[1, i] - y[t]) * f32(1 / reach)
            near = f32(1) / (f32(1) + dx * dx + dy * dy)
            w = known[4, i] * near * near * near
            u, v = w * known[2, i], w * known[3, i]
            s, sx, sy = s + w, sx + w * dx, sy + w * dy
            sxx, sxy, syy = sxx + w * dx * dx, sxy + w * dx * dy, syy + w * dy * dy
            su, sux, suy, sv, svx, svy = su + u, sux + u * dx, suy + u * dy, sv + v, svx + v * dx, svy + v * dy
        mx, my, total = sx / s, sy / s, np.float64(s)
        a, b, c = sxx / total - mx * mx + 0.05, sxy / total - mx * my, syy / total - my * my + 0.05
        for axis, (mean, by_x, by_y) in enumerate(((su / s, sux / s, suy / s), (sv / s, svx / s, svy / s))):
            p, q = by_x - mean * mx, by_y - mean * my
            slope_x, slope_y = (c * p - b * q) / (a * c - b * b), (a * q - b * p) / (a * c - b * b)
            out[t, axis, 0], out[t, axis, 1] = slope_x / reach, slope_y / reach
            out[t, axis, 2] = mean - slope_x * mx - slope_y * my
