"""Placing labels beside points so that none covers another label or a point. All measures are in pixels, y upwards."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

LINE_HEIGHT = 15
_ANGLES = np.radians([0, 180, 90, 270, 30, 330, 150, 210, 60, 300, 120, 240])
_GAPS = (3, 16, 32, 52, 76, 104)


@dataclass(frozen=True)
class Bubble:
    x: float
    y: float
    radius: float
    label_width: float


@dataclass(frozen=True)
class Placement:
    """Of the label's centre, from its bubble's."""

    dx: float
    dy: float
    needs_line: bool


def place_labels(bubbles: Sequence[Bubble], width: float, height: float, stairs: int = 0) -> list[Placement | None]:
    """Earlier bubbles choose first. None where there is no room; that point is still named when pointed at.

    A stepped line joins the first `stairs` bubbles, and labels keep off it too.
    """
    taken = [(each.x, each.y, each.radius, each.radius) for each in bubbles]
    for a, b in pairwise(bubbles[:stairs]):
        taken += [((a.x + b.x) / 2, a.y, abs(b.x - a.x) / 2, 0), (b.x, (a.y + b.y) / 2, 0, abs(b.y - a.y) / 2)]
    placements: list[Placement | None] = []
    for bubble in bubbles:
        half_width, half_height = bubble.label_width / 2, LINE_HEIGHT / 2
        boxes = np.array(taken)
        placements.append(None)
        for gap, angle in ((gap, angle) for gap in _GAPS for angle in _ANGLES):
            across, up = math.cos(angle), math.sin(angle)
            dx = across * (bubble.radius + gap) + half_width * np.sign(round(across, 6))
            dy = up * (bubble.radius + gap) + half_height * np.sign(round(up, 6))
            x, y = bubble.x + dx, bubble.y + dy
            inside = half_width <= x <= width - half_width and half_height <= y <= height - half_height
            if (
                inside
                and not (
                    (abs(boxes[:, 0] - x) < boxes[:, 2] + half_width)
                    & (abs(boxes[:, 1] - y) < boxes[:, 3] + half_height)
                ).any()
            ):
                taken.append((x, y, half_width, half_height))
                placements[-1] = Placement(round(float(dx), 1), round(float(dy), 1), gap > _GAPS[0])
                break
    return placements
