"""Compiled loops that align small patches of one picture with another. Brightness and contrast may differ."""

import numpy as np
from numba import njit

from motionscape.core.arrays import Array

PAD = 16  # pixels of border around each level of a pyramid
WINDOW = 12  # side of the patch that is followed from frame to frame
SIDE = 15  # side of the template that a track is held to
AREA = SIDE * SIDE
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
def _differentiate(framed: Array, side: int, patch: Array, dx: Array, dy: Array) -> float:
    """The normalised inside of a square with a one-pixel frame and its slopes. Returns its contrast."""
    stride, one = index(side + 2), index(1)
    for row in range(side):
        for column in range(side):
            i, j = index(row * side + column), index((row + 1) * (side + 2) + column + 1)
            patch[i], dx[i], dy[i] = (
                framed[j],
                framed[j + one] - framed[j - one],
                framed[j + stride] - framed[j - stride],
            )
    length = _normalise(patch)
    for n in range(len(patch)):
        dx[n] *= f32(0.5 / length)
        dy[n] *= f32(0.5 / length)
    return length / side


@inlined
def _ignore(slope: Array, pattern: Array) -> None:
    """Removes from a derivative its likeness to a pattern of unit length."""
    along = f32(0)
    for i in range(len(pattern)):
        along += slope[i] * pattern[i]
    for i in range(len(pattern)):
        slope[i] -= along * pattern[i]


@inlined
def _blurrings(framed: Array, side: int, patch: Array, out: Array) -> None:
    """Three orthonormal patterns that span how a little more blur, in any direction, would change the patch."""
    down, one = index(side + 2), index(1)
    for row in range(side):
        for column in range(side):
            i, j = index(row * side + column), index((row + 1) * (side + 2) + column + 1)
            out[0, i] = framed[j + one] + framed[j - one] - f32(2) * framed[j]
            out[1, i] = framed[j + down] + framed[j - down] - f32(2) * framed[j]
            out[2, i] = (
                framed[j + down + one] + framed[j - down - one] - framed[j + down - one] - framed[j - down + one]
            )
    for n in range(3):
        _ignore_lighting(out[n], patch)
        for k in range(n):
            _ignore(out[n], out[k])
        _normalise(out[n])


@inlined
def _ignore_lighting(slope: Array, patch: Array) -> None:
    """Removes from a derivative what a change of brightness or contrast would also do."""
    mean, along = f32(0), f32(0)
    for i in range(len(patch)):
        mean += slope[i]
        along += slope[i] * patch[i]
    for i in range(len(patch)):
        slope[i] -= mean / f32(len(patch)) + along * patch[i]


@compiled
def follow(before: Array, after: Array, xy: Array, back: Array, moved: Array, likeness: Array) -> None:
    """Lucas-Kanade on one pyramid level. Improves `moved`; `back` maps offsets around it to offsets around `xy`."""
    framed = np.empty((WINDOW + 2) ** 2, f32)
    patch, dx, dy, seen = (
        np.empty(WINDOW**2, f32),
        np.empty(WINDOW**2, f32),
        np.empty(WINDOW**2, f32),
        framed[: WINDOW**2],
    )
    corner, one = PAD - (WINDOW - 1) / 2, index(1)
    for t in range(len(xy)):
        _sample(before, xy[t, 0], xy[t, 1], back[t], WINDOW + 2, framed)
        _differentiate(framed, WINDOW, patch, dx, dy)
        _ignore_lighting(dx, patch)
        _ignore_lighting(dy, patch)
        xx, cross, yy = f32(0), f32(0), f32(0)
        for i in range(WINDOW**2):
            xx, cross, yy = xx + dx[i] * dx[i], cross + dx[i] * dy[i], yy + dy[i] * dy[i]
        stiffness = 0.01 * (xx + yy) + 1e-6  # holds a point on an edge at its predicted place along the edge
        a, b, c = xx + stiffness, cross, yy + stiffness
        x, y, likeness[t] = moved[t, 0], moved[t, 1], -1.0
        for _ in range(10):
            u, v = x + corner, y + corner
            if not (0 <= u < after.shape[1] - WINDOW - 1 and 0 <= v < after.shape[0] - WINDOW - 1):
                likeness[t] = -1.0
                break
            du, dv = f32(u - int(u)), f32(v - int(v))
            for row in range(WINDOW):
                for column in range(WINDOW):
                    k, j = index(int(v) + row), index(int(u) + column)
                    upper = after[k, j] + du * (after[k, j + one] - after[k, j])
                    lower = after[k + one, j] + du * (after[k + one, j + one] - after[k + one, j])
                    seen[index(row * WINDOW + column)] = upper + dv * (lower - upper)
            _normalise(seen)
            pull_x, pull_y, match = f32(0), f32(0), f32(0)
            for i in range(WINDOW**2):
                pull_x, pull_y, match = pull_x + dx[i] * seen[i], pull_y + dy[i] * seen[i], match + patch[i] * seen[i]
            p, q = pull_x + stiffness * (x - moved[t, 0]), pull_y + stiffness * (y - moved[t, 1])
            step_x, step_y = (c * p - b * q) / (a * c - b * b), (a * q - b * p) / (a * c - b * b)
            x, y, likeness[t] = x - step_x, y - step_y, match
            if step_x * step_x + step_y * step_y < 0.003:
                break
        if likeness[t] > 0.4:
            moved[t, 0], moved[t, 1] = x, y


@compiled
def measure_detail(image: Array, xy: Array, detail: Array) -> None:
    """The variance of the slope in a template's square, in the direction in which it is least."""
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
def cut_templates(image: Array, xy: Array, slots: Array, templates: Array, hessians: Array, contrasts: Array) -> None:
    """Stores each patch with its derivatives by position (2) and shape (4), and their products."""
    framed, blurrings, upright = np.empty((SIDE + 2) ** 2, f32), np.empty((3, AREA), f32), np.eye(2)
    for t in range(len(xy)):
        rows = templates[slots[t]]
        _sample(image, xy[t, 0], xy[t, 1], upright, SIDE + 2, framed)
        contrasts[slots[t]] = _differentiate(framed, SIDE, rows[6], rows[0], rows[1])
        for i in range(AREA):
            u, v = f32(i % SIDE - SIDE // 2), f32(i // SIDE - SIDE // 2)
            rows[2, i], rows[3, i], rows[4, i], rows[5, i] = (
                rows[0, i] * u,
                rows[0, i] * v,
                rows[1, i] * u,
                rows[1, i] * v,
            )
        _blurrings(framed, SIDE, rows[6], blurrings)
        for j in range(6):
            _ignore_lighting(rows[j], rows[6])
            for k in range(3):
                _ignore(rows[j], blurrings[k])
            for k in range(j + 1):
                total = f32(0)
                for i in range(AREA):
                    total += rows[j, i] * rows[k, i]
                hessians[slots[t], j, k] = hessians[slots[t], k, j] = total


@compiled
def hold(
    image: Array, slots: Array, templates: Array, inverses: Array, xy: Array, shape: Array, likeness: Array
) -> None:
    """Affine alignment with each track's template, by inverse composition. Improves `xy` and `shape`."""
    seen, pull, step = np.empty(AREA, f32), np.empty(7), np.empty(6)
    for t in range(len(xy)):
        rows, warp = templates[slots[t]], shape[t]
        for _ in range(4):
            _sample(image, xy[t, 0], xy[t, 1], warp, SIDE, seen)
            _normalise(seen)
            for j in range(7):
                total = f32(0)
                for i in range(AREA):
                    total += rows[j, i] * seen[i]
                pull[j] = total
            for j in range(6):
                step[j] = 0.0
                for k in range(6):
                    step[j] += inverses[slots[t], j, k] * pull[k]
            likeness[t] = pull[6]
            for axis in range(2):
                a, b = warp[axis, 0], warp[axis, 1]
                warp[axis, 0], warp[axis, 1] = a - a * step[2] - b * step[4], b - a * step[3] - b * step[5]
                xy[t, axis] -= warp[axis, 0] * step[0] + warp[axis, 1] * step[1]
            if step[0] ** 2 + step[1] ** 2 < 0.002:
                break


@compiled
def fit_locally(known: Array, x: Array, y: Array, reach: float, out: Array) -> None:
    """An affine fit (2,3) around each (x, y) to `known`, whose rows are x, y, flow x, flow y and weight."""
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
