"""Draws toy models made of prisms, from any side. Lengths are in metres: x is forward, y is left and z is up."""

import math
from collections.abc import Iterable, Sequence
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from detector.arrays import Bytes, Doubles, kernel

Colour = tuple[float, float, float]
Span = tuple[float, float]

_SIDE = 160  # of a drawing's longer side


class Solid(NamedTuple):
    ends: Doubles
    """(2, corners, 3): two convex polygons, whose corners are joined in pairs."""
    colour: Colour


def prism(outline: Sequence[Span] | Doubles, across: Span, colour: Colour) -> Solid:
    """A convex `outline` of x and z, drawn out between two values of y."""
    return Solid(np.array([[(x, y, z) for x, z in outline] for y in across]), colour)


def block(along: Span, across: Span, up: Span, colour: Colour) -> Solid:
    (back, front), (low, high) = along, up
    return prism([(back, low), (front, low), (front, high), (back, high)], across, colour)


def beam(start: Span, end: Span, depths: Span, across: Span, colour: Colour) -> Solid:
    """Between two points of x and z, with its depth at each."""
    first, last = np.array(start), np.array(end)
    normal = (last - first)[::-1] * (0.5, -0.5) / np.linalg.norm(last - first)
    outline = (
        first - depths[0] * normal,
        last - depths[1] * normal,
        last + depths[1] * normal,
        first + depths[0] * normal,
    )
    return prism(np.array(outline), across, colour)


def disc(x: float, z: float, radius: float, across: Span, colour: Colour) -> Solid:
    return prism(radius * _circle() + (x, z), across, colour)


def drum(along: Span, heights: Span, radii: Span, colour: Colour) -> Solid:
    """A cone that lies along x, with the height of its axis and its radius at each end."""
    ends = [[(x, r * y, z + r * up) for y, up in _circle()] for x, z, r in zip(along, heights, radii, strict=True)]
    return Solid(np.array(ends), colour)


def turned(solids: Iterable[Solid], angle: float) -> list[Solid]:
    """About the z axis."""
    cos, sin = math.cos(angle), math.sin(angle)
    return [Solid(each.ends @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]), each.colour) for each in solids]


def drawing(solids: Sequence[Solid], elevation: float, random: Random) -> Bytes:
    """RGBA, cut to the solids, as seen from `elevation` radians above the ground under a random sun."""
    cos, sin = math.cos(elevation), math.sin(elevation)
    to_camera = np.array([[1, 0, 0], [0, -sin, cos], [0, -cos, -sin]])  # to column, row and depth
    corners = np.concatenate([each.ends.reshape(-1, 3) for each in solids]) @ to_camera
    origin, extent = corners.min(axis=0), np.ptp(corners, axis=0)
    zoom = _SIDE / extent[:2].max()
    columns, rows = np.ceil(zoom * extent[:2]).astype(int).tolist()
    pixels, depths = np.zeros((rows, columns, 4)), np.full((rows, columns), np.inf)
    sun = np.array([random.gauss(0, 0.7), random.gauss(-0.3, 0.7), 1]) @ to_camera
    sun *= random.uniform(0.25, 0.8) / np.linalg.norm(sun)
    for ends, colour in solids:
        _draw_solid(pixels, depths, zoom * (ends @ to_camera - origin), np.array(colour, float), sun)
    return _weathered(pixels, depths, random)


def _circle() -> Doubles:
    angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _weathered(pixels: Doubles, depths: Doubles, random: Random) -> Bytes:
    """Darken the hollows, and add dust and blotches of several sizes."""
    depths = np.minimum(depths, depths[np.isfinite(depths)].max())
    light = 1 - np.clip((depths - cv2.GaussianBlur(depths, (0, 0), 3)) / 12, 0, 0.5)
    generator = np.random.default_rng(random.getrandbits(32))
    for cells in 6, 16, 48:
        light *= cv2.resize(generator.normal(1, random.uniform(0.03, 0.14), (cells, cells)), light.shape[::-1])
    dust = random.uniform(0, 0.25)
    pixels[..., :3] = light[..., None] * ((1 - dust) * pixels[..., :3] + dust * np.array([165, 150, 130]))
    return pixels.clip(0, 255).astype(np.uint8)


@kernel
def _draw_solid(pixels: Doubles, depths: Doubles, ends: Doubles, colour: Doubles, sun: Doubles) -> None:
    first, last = ends[0], ends[1]
    for i in range(len(first)):
        for a, b, c in (
            (first[0], first[i - 1], first[i]),
            (last[0], last[i - 1], last[i]),
            (first[i - 1], first[i], last[i]),
            (first[i - 1], last[i], last[i - 1]),
        ):
            _draw_triangle(pixels, depths, a, b - a, c - a, colour, sun)


@kernel
def _draw_triangle(
    pixels: Doubles, depths: Doubles, corner: Doubles, one: Doubles, other: Doubles, colour: Doubles, sun: Doubles
) -> None:
    """`one` and `other` are its sides from `corner`."""
    normal = np.cross(one, other)
    if abs(normal[2]) < 1e-6:
        return
    facing = -np.sign(normal[2]) * (normal * sun).sum() / np.sqrt((normal**2).sum())
    light = 1.1 - np.sqrt((sun**2).sum()) * 0.8 + max(facing, 0.0)
    low, high = corner + np.minimum(np.minimum(one, other), 0), corner + np.maximum(np.maximum(one, other), 0)
    for row in range(max(int(low[1]), 0), min(int(high[1]) + 1, depths.shape[0])):
        for column in range(max(int(low[0]), 0), min(int(high[0]) + 1, depths.shape[1])):
            x, y = column + 0.5 - corner[0], row + 0.5 - corner[1]
            u, v = (x * other[1] - y * other[0]) / normal[2], (y * one[0] - x * one[1]) / normal[2]
            depth = corner[2] + u * one[2] + v * other[2]
            if u >= 0 and v >= 0 and u + v <= 1 and depth < depths[row, column]:
                depths[row, column], pixels[row, column, 3] = depth, 255
                for channel in range(3):
                    pixels[row, column, channel] = light * colour[channel]
