"""How alike each pixel of one frame is to the pixels around its guessed place in another."""

import torch
from torch import Tensor
from torch.nn import functional

LEVELS, RADIUS = 4, 3
WINDOW = 2 * RADIUS + 2  # whole pixels under the bilinear samples of one row


def look_up(source: Tensor, target: Tensor, coords: Tensor, at_once: bool = False) -> Tensor:
    """E,196,h,w from features (E,128,h,w) and the places (E,2,h,w) of the source's pixels in the target.

    The volume of all products is made anew each time. That takes a quarter of the update operator's arithmetic,
    and saves keeping 25 MB or more for each edge.
    """
    if source.is_cpu and not at_once:  # one volume at a time stays nearer to the cache
        return torch.cat(
            [
                look_up(*edge, at_once=True)
                for edge in zip(source.split(1), target.split(1), coords.split(1), strict=True)
            ]
        )
    edges, _, height, width = source.shape
    # Pooling features gives the same products as pooling the volume. Scaling first keeps float16 from overflowing.
    levels = [target / 16]
    for _ in range(LEVELS - 1):
        levels.append(functional.avg_pool2d(levels[-1], 2))
    pyramid = functional.pad(torch.cat([_rows(level) for level in levels], 1), (0, 0, WINDOW, WINDOW))
    volume = _rows(source) @ pyramid.mT

    device = coords.device
    table = torch.tensor([[level.shape[3], level.shape[2], 2**n] for n, level in enumerate(levels)], device=device)
    sizes, areas = table[:, :2, None], table[:, :1] * table[:, 1:2]
    places = _rows(coords)[:, :, None, :, None] / table[:, 2, None, None]  # E,P,level,axis,1
    corners = places.floor()
    cells = corners.clamp(-2 * WINDOW, 2**20).long() + torch.arange(-RADIUS, RADIUS + 2, device=device)
    inside_x, inside_y = ((cells >= 0) & (cells < sizes)).unbind(3)
    # Each row of a window is read as one run. What it takes from beyond the picture is then set to zero.
    x, y = cells.unbind(3)
    starts = (areas.cumsum(0) - areas + WINDOW + y * table[:, :1] + x[..., :1]).clamp(0, volume.shape[2] - WINDOW)
    starts += torch.arange(0, volume.numel(), volume.shape[2], device=device).view(edges, -1, 1, 1)
    windows = volume.view(-1).unfold(0, WINDOW, 1)[starts] * (inside_y[..., None] & inside_x[..., None, :])

    share_x, share_y = (places - corners).to(windows.dtype)[..., None].unbind(3)
    windows = windows[..., :-1, :].lerp(windows[..., 1:, :], share_y)
    windows = windows[..., :-1].lerp(windows[..., 1:], share_x)
    return windows.mT.reshape(edges, height, width, -1).permute(0, 3, 1, 2)


def _rows(maps: Tensor) -> Tensor:
    return maps.flatten(2).mT
