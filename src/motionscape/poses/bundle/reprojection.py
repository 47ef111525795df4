"""Compiled loops of bundle adjustment.

A point is a unit direction in its anchor camera and an inverse distance along it, so it may lie at infinity.
A camera's step is a turn in world axes (3), a move (3) and, optionally, a change of its framing (3).
`lens_model` and framing are described in `lens_model.py`. These functions share a file because numba's cache
notices changes only in the file of the function that it holds.
"""

import numpy as np
from numba import njit

from motionscape.core.arrays import Array

PLAIN_PARAMETERS = 7  # of the lens; those of a stretch follow
X_POWERS, Y_POWERS = (3, 1, 5, 3, 1, 7), (1, 3, 1, 3, 5)  # of x in a stretch's terms for x, and of y in those for y
BEHIND_PX = 30.0  # the error charged for a point that the lens can't see
compiled = njit(cache=True, fastmath=True, error_model="numpy", nogil=True)
inlined = njit(fastmath=True, error_model="numpy", forceinline=True, _nrt=False)  # counts no references
index = np.uint64  # unsigned indices let loops vectorise
Vector = tuple[float, float, float]


@inlined
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def _combine(s: float, a: Vector, t: float, b: Vector) -> Vector:
    return s * a[0] + t * b[0], s * a[1] + t * b[1], s * a[2] + t * b[2]


@inlined
def _row(table: Array, row: int, column: int) -> Vector:
    return table[row, column], table[row, column + 1], table[row, column + 2]


@inlined
def _to_world(cameras: Array, k: int, v: Vector) -> Vector:
    return _dot(_row(cameras, k, 0), v), _dot(_row(cameras, k, 3), v), _dot(_row(cameras, k, 6), v)


@inlined
def _to_camera(cameras: Array, k: int, v: Vector) -> Vector:
    return _combine(1.0, _combine(v[0], _row(cameras, k, 0), v[1], _row(cameras, k, 3)), v[2], _row(cameras, k, 6))


@inlined
def _tangents(m: Vector) -> tuple[Vector, Vector]:
    sign = 1.0 if m[2] >= 0 else -1.0
    a = -1 / (sign + m[2])
    b = m[0] * m[1] * a
    return (1 + sign * m[0] * m[0] * a, sign * b, -sign * m[0]), (b, sign + m[1] * m[1] * a, -m[1])


@inlined
def _quartic(lens: Array, x: float, y: float) -> Vector:
    """How a pixel is displaced by a unit of the quartic term."""
    dx, dy = x - lens[2], y - lens[3]
    reach = ((dx * dx + (dy / lens[1]) ** 2) * lens[18]) ** 2
    return reach * dx, reach * dy, 0.0


@inlined
def _stretch_basis(lens: Array, x: float, y: float) -> tuple:
    """A pixel's offset from the middle of the picture, and the monomials that a stretch multiplies it by."""
    dx, dy = x - lens[19], y - lens[20]
    u, v = (dx / lens[19]) ** 2, (dy / lens[20]) ** 2
    return dx, dy, (u, v, u * u, u * v, v * v, u * u * u)


@inlined
def _stretch_slopes(lens: Array, monomials: tuple) -> tuple[float, float]:
    """How much undoing the stretch magnifies x and y there."""
    along_x = along_y = 1.0
    for j in range(6):
        along_x -= lens[7 + j] * X_POWERS[j] * monomials[j]
    for j in range(5):
        along_y -= lens[13 + j] * Y_POWERS[j] * monomials[j]
    return max(along_x, 0.1), max(along_y, 0.1)


@inlined
def _sqrt_info(lens: Array, samples: Array, row: int) -> Vector:
    """A sample's weights, for errors in the unstretched picture. A stretch must gain nothing by shrinking the noise."""
    gain = 1.0
    if lens[7]:
        along_x, along_y = _stretch_slopes(lens, _stretch_basis(lens, samples[row, 0], samples[row, 1])[2])
        gain = 1 / np.sqrt(along_x * along_y)
    return gain * samples[row, 2], gain * samples[row, 3], gain * samples[row, 4]


@inlined
def _observe(cameras: Array, k: int, lens: Array, samples: Array, row: int, v: Vector) -> tuple:
    """A sample's error in pixels; that of each axis differentiated by `v`; and terms of the other derivatives."""
    alpha, quartic, readout = lens[4], lens[5], lens[6]
    p = _to_camera(cameras, k, v)
    length = np.sqrt(_dot(p, p)) + 1e-30
    depth = p[2] + alpha * (length - p[2])
    visible = depth > 0.05 * length and p[2] > -0.5 * length
    near = 1 / depth if visible else 0.0
    gain_x = lens[0] * cameras[k, 12] * near
    gain_y = gain_x * lens[1]
    x, y = gain_x * p[0], gain_y * p[1]
    warp_x, warp_y, _ = _quartic(lens, samples[row, 0], samples[row, 1])
    error_x = x + lens[2] + cameras[k, 13] + quartic * warp_x + readout * samples[row, 5] - samples[row, 0]
    error_y = y + lens[3] + cameras[k, 14] + quartic * warp_y + readout * samples[row, 6] - samples[row, 1]
    if lens[7]:
        dx, dy, (a, b, c, d, e, f) = _stretch_basis(lens, samples[row, 0], samples[row, 1])
        error_x += dx * (lens[7] * a + lens[8] * b + lens[9] * c + lens[10] * d + lens[11] * e + lens[12] * f)
        error_y += dy * (lens[13] * a + lens[14] * b + lens[15] * c + lens[16] * d + lens[17] * e)
    if not visible:
        error_x = error_y = BEHIND_PX
    by_depth = _combine(alpha / length, p, 1 - alpha, (0.0, 0.0, 1.0))
    by_x = _to_world(cameras, k, _combine(gain_x, (1.0, 0.0, 0.0), -x * near, by_depth))
    by_y = _to_world(cameras, k, _combine(gain_y, (0.0, 1.0, 0.0), -y * near, by_depth))
    return error_x, error_y, by_x, by_y, (x, y, (p[2] - length) * near, visible)


@inlined
def _pseudo_huber(square: float, scale: float) -> tuple[float, float]:
    """The pseudo-Huber loss, and its weight for iteratively reweighted least squares."""
    root = np.sqrt(1 + square / (scale * scale))
    return 2 * scale * scale * (root - 1), 1 / root


@inlined
def _depth_prior(inverse: float, prior_inverse: float, weight: float) -> tuple[float, float]:
    """The cost and weight of a Cauchy prior on inverse distance."""
    precision, spread = weight, 1 + (inverse / prior_inverse - 1) ** 2
    return precision * np.log(spread), precision / (spread * prior_inverse * prior_inverse)


@inlined
def _cholesky(xx: float, xy: float, yy: float, by_depth: Vector, pinned: bool) -> tuple:
    """The factor of a point's 3x3 block, with reciprocals on its diagonal. A pinned inverse distance can't change."""
    a = 1 / np.sqrt(xx * (1 + 1e-11) + 1e-8)
    b, d = xy * a, by_depth[0] * a
    c = 1 / np.sqrt(max(yy * (1 + 1e-11) - b * b, 0.0) + 1e-8)
    e = (by_depth[1] - d * b) * c
    f = 0.0 if pinned else 1 / np.sqrt(max(by_depth[2] - d * d - e * e, 1e-10 * by_depth[2]) + 1e-30)
    return a, b, c, d, e, f


@inlined
def _forward(factor: tuple, v: Vector) -> Vector:
    a, b, c, d, e, f = factor
    x = v[0] * a
    y = (v[1] - b * x) * c
    return x, y, (v[2] - d * x - e * y) * f


@compiled
def fit_points(
    spans: Array,
    samples: Array,
    cameras: Array,
    lens: Array,
    points: Array,
    noise: float,
    steps: int,
    costs: Array,
) -> None:
    """Triangulates each point by Gauss-Newton. Rows of `spans` are first, count, start and anchor."""
    for t in range(len(spans)):
        first, count, start, anchor = spans[t, 0], spans[t, 1], spans[t, 2], spans[t, 3]
        m, inverse, costs[t] = _to_world(cameras, anchor, _row(points, t, 0)), points[t, 3], 1e300
        best_m, best_inverse = m, inverse
        for step in range(steps + 1):
            across, down = _tangents(m)
            cost, precision = _depth_prior(inverse, points[t, 4], points[t, 5] * noise**2)
            xx = xy = yy = 0.0
            by_depth, pull = (0.0, 0.0, precision), (0.0, 0.0, precision * (inverse - points[t, 4]))
            hidden = False
            for i in range(count):
                row = start + i
                base = _combine(1.0, _row(cameras, anchor, 9), -1.0, _row(cameras, first + i, 9))
                ex, ey, by_x, by_y, terms = _observe(
                    cameras, first + i, lens, samples, row, _combine(1.0, m, inverse, base)
                )
                wa, wb, wc = _sqrt_info(lens, samples, row)
                ex, ey, by_x, by_y = (
                    wa * ex + wb * ey,
                    wb * ex + wc * ey,
                    _combine(wa, by_x, wb, by_y),
                    _combine(wb, by_x, wc, by_y),
                )
                loss, w = _pseudo_huber(ex * ex + ey * ey, 2 * noise)
                a = _dot(by_x, across), _dot(by_x, down), _dot(by_x, base)
                b = _dot(by_y, across), _dot(by_y, down), _dot(by_y, base)
                cost, hidden = cost + loss, hidden or not terms[3]
                xx += w * (a[0] * a[0] + b[0] * b[0])
                xy += w * (a[0] * a[1] + b[0] * b[1])
                yy += w * (a[1] * a[1] + b[1] * b[1])
                by_depth = _combine(1.0, by_depth, w, _combine(a[2], a, b[2], b))
                pull = _combine(1.0, pull, w, _combine(ex, a, ey, b))
            if hidden and step < min(steps, 2):  # the camera has flown past a point that was guessed too near
                if cost < costs[t]:
                    best_m, best_inverse, costs[t] = m, inverse, cost
                inverse *= 0.2
            elif not cost < costs[t]:
                m, inverse = _combine(0.75, best_m, 0.25, m), 0.75 * best_inverse + 0.25 * inverse
            else:
                best_m, best_inverse, costs[t] = m, inverse, cost
                factor = _cholesky(xx, xy, yy, by_depth, False)
                x, y, z = _forward(factor, pull)
                fall = min(z * factor[5], inverse)  # no farther than infinity
                if step and x * x + y * y + fall * z / factor[5] < 0.003 * cost:
                    break
                y = (y - factor[4] * fall) * factor[2]
                x = (x - factor[1] * y - factor[3] * fall) * factor[0]
                m, inverse = _combine(1.0, m, -1.0, _combine(x, across, y, down)), inverse - fall
            m = _combine(1 / np.sqrt(_dot(m, m)), m, 0.0, m)
        points[t, 0], points[t, 1], points[t, 2] = _to_camera(cameras, anchor, best_m)
        points[t, 3] = best_inverse


@compiled
def errors(spans: Array, samples: Array, cameras: Array, lens: Array, points: Array, out: Array) -> None:
    """For every sample, track after track: its error in x and y, and the inverse of its depth along the axis."""
    n = 0
    for t in range(len(spans)):
        anchor = spans[t, 3]
        m = _to_world(cameras, anchor, _row(points, t, 0))
        for i in range(spans[t, 1]):
            k = spans[t, 0] + i
            v = _combine(1.0, m, points[t, 3], _combine(1.0, _row(cameras, anchor, 9), -1.0, _row(cameras, k, 9)))
            out[n, 0], out[n, 1], _, _, _ = _observe(cameras, k, lens, samples, spans[t, 2] + i, v)
            out[n, 2] = points[t, 3] / max(_to_camera(cameras, k, v)[2], 1e-3)
            n += 1


@compiled
def schur_reduce(
    spans: Array, samples: Array, cameras: Array, lens: Array, points: Array, noise: float,
    weights: Array, fixed: int, block: int, hold_points: bool, band: Array, border: Array, corner: Array,
) -> None:  # fmt: skip
    """Adds up the normal equations of the cameras from `fixed` on, with the points marginalised; see `schur.py`."""
    widest = band.shape[1]
    coupling, ja, jb = np.empty((3, widest)), np.zeros(9), np.zeros(9)
    shared = len(corner) - 1  # the lens parameters in the system; the column after theirs is the gradient
    la, lb, lens_coupling = np.zeros(shared + 1), np.zeros(shared + 1), np.empty((shared + 1, 3))
    for t in range(len(spans)):
        first, count, start, anchor = spans[t, 0], spans[t, 1], spans[t, 2], spans[t, 3]
        m, inverse = _to_world(cameras, anchor, _row(points, t, 0)), points[t, 3]
        across, down = _tangents(m)
        precision = weights[t] * _depth_prior(inverse, points[t, 4], points[t, 5] * noise**2)[1]
        xx = xy = yy = 0.0
        by_depth, offset = (0.0, 0.0, precision), max(first - fixed, 0) * block
        lens_coupling[:] = 0.0
        lens_coupling[shared, 2] = precision * (inverse - points[t, 4])
        for i in range(count):
            k, row = first + i, start + i
            base = _combine(1.0, _row(cameras, anchor, 9), -1.0, _row(cameras, k, 9))
            v = _combine(1.0, m, inverse, base)
            ex, ey, by_x, by_y, (x, y, by_alpha, visible) = _observe(cameras, k, lens, samples, row, v)
            wa, wb, wc = _sqrt_info(lens, samples, row)
            w = (
                np.sqrt(weights[t] * _pseudo_huber((wa * ex + wb * ey) ** 2 + (wb * ex + wc * ey) ** 2, 2 * noise)[1])
                * visible
            )
            wa, wb, wc = w * wa, w * wb, w * wc
            by_x, by_y = _combine(wa, by_x, wb, by_y), _combine(wb, by_x, wc, by_y)
            a = _dot(by_x, across), _dot(by_x, down), _dot(by_x, base)
            b = _dot(by_y, across), _dot(by_y, down), _dot(by_y, base)
            xx, xy, yy = xx + a[0] * a[0] + b[0] * b[0], xy + a[0] * a[1] + b[0] * b[1], yy + a[1] * a[1] + b[1] * b[1]
            by_depth = _combine(1.0, by_depth, 1.0, _combine(a[2], a, b[2], b))
            la[shared], lb[shared] = ex, ey
            if shared:
                seen_x, seen_y = np.float64(samples[row, 0]), np.float64(samples[row, 1])
                here = _quartic(lens, seen_x, seen_y)
                # Moving the principal point moves the quartic term's pattern with it.
                left, up = _quartic(lens, seen_x - 0.01, seen_y), _quartic(lens, seen_x, seen_y - 0.01)
                by_cx, by_cy = (
                    _combine(100 * lens[5], left, -100 * lens[5], here),
                    _combine(100 * lens[5], up, -100 * lens[5], here),
                )
                la[0], la[1], la[2], la[3] = x, 0.0, 1 + by_cx[0], by_cy[0]
                lb[0], lb[1], lb[2], lb[3] = y, y, by_cx[1], 1 + by_cy[1]
                la[4], la[5], la[6] = by_alpha * x, here[0], samples[row, 5]
                lb[4], lb[5], lb[6] = by_alpha * y, here[1], samples[row, 6]
            if shared > PLAIN_PARAMETERS:
                dx, dy, monomials = _stretch_basis(lens, np.float64(samples[row, 0]), np.float64(samples[row, 1]))
                along_x, along_y = _stretch_slopes(lens, monomials)
                for j in range(6):
                    reweighting = X_POWERS[j] * monomials[j] / (2 * along_x)
                    la[7 + j], lb[7 + j] = dx * monomials[j] + reweighting * ex, reweighting * ey
                for j in range(5):
                    reweighting = Y_POWERS[j] * monomials[j] / (2 * along_y)
                    la[13 + j], lb[13 + j] = reweighting * ex, dy * monomials[j] + reweighting * ey
            for j in range(shared + 1):
                la[j], lb[j] = wa * la[j] + wb * lb[j], wb * la[j] + wc * lb[j]
                for axis in range(3):
                    lens_coupling[j, axis] += la[j] * a[axis] + lb[j] * b[axis]
                for n in range(j + 1):
                    corner[j, n] += la[j] * la[n] + lb[j] * lb[n]
            if k < fixed:
                continue
            (ja[0], ja[1], ja[2]), (jb[0], jb[1], jb[2]) = _cross(by_x, v), _cross(by_y, v)
            ja[3], ja[4], ja[5] = _combine(-inverse, by_x, 0.0, v)
            jb[3], jb[4], jb[5] = _combine(-inverse, by_y, 0.0, v)
            ja[6], jb[6] = wa * x + wb * y, wb * x + wc * y
            ja[7], ja[8], jb[7], jb[8] = wa, wb, wb, wc
            for j in range(block):
                at = index((k - fixed) * block + j)
                for n in range(block - j):
                    band[at, index(n)] += ja[j] * ja[index(j + n)] + jb[j] * jb[index(j + n)]
                for n in range(shared + 1):
                    border[at, index(n)] += ja[j] * la[index(n)] + jb[j] * lb[index(n)]
                if not hold_points:
                    for axis in range(3):
                        coupling[axis, at - index(offset)] = ja[j] * a[axis] + jb[j] * b[axis]
        if hold_points:
            continue
        factor = _cholesky(xx, xy, yy, by_depth, inverse <= 0)
        width = max(first + count - fixed, 0) * block - offset
        for j in range(width):
            coupling[0, j], coupling[1, j], coupling[2, j] = _forward(
                factor, (coupling[0, j], coupling[1, j], coupling[2, j])
            )
        for j in range(shared + 1):
            lens_coupling[j, 0], lens_coupling[j, 1], lens_coupling[j, 2] = _forward(factor, _row(lens_coupling, j, 0))
            for n in range(j + 1):
                corner[j, n] -= _dot(_row(lens_coupling, j, 0), _row(lens_coupling, n, 0))
        for j in range(width):
            p, at = (coupling[0, j], coupling[1, j], coupling[2, j]), index(offset + j)
            for n in range(width - j):
                to = index(j + n)
                band[at, index(n)] -= p[0] * coupling[0, to] + p[1] * coupling[1, to] + p[2] * coupling[2, to]
            for n in range(shared + 1):
                border[at, index(n)] -= _dot(p, _row(lens_coupling, n, 0))
