"""Toy machines, and toy site stores that are not machines. The photos hardly ever show either from above."""

import math
from collections.abc import Callable, Sequence
from random import Random

from detector.arrays import Bytes
from detector.training.network.solids import Colour, Solid, Span, beam, block, disc, drawing, drum, prism, turned

Toy = Callable[[Random], list[Solid]]

_YELLOWS = ((240, 185, 30), (235, 160, 35), (230, 200, 60), (235, 115, 35))
_WHITES = ((235, 235, 232), (210, 212, 215))
_OTHERS = ((190, 45, 40), (45, 95, 175), (60, 140, 90), (50, 160, 165), (120, 122, 125), (70, 72, 76))
_EARTHS = ((140, 115, 85), (150, 148, 142), (85, 75, 68))
_ELEVATIONS = (0.08, 0.5, 1.2)  # in radians: the least, the commonest and the most


def draw_toy(toys: Sequence[Toy], random: Random) -> Bytes:
    """One of `toys`, in RGBA, from a random side."""
    low, usual, high = _ELEVATIONS
    solids = turned(random.choice(toys)(random), random.uniform(0, 2 * math.pi))
    return drawing(solids, random.triangular(low, high, usual), random)


def paint(random: Random, yellow: float = 1, white: float = 1) -> Colour:
    """A machine's colour. The odds are against those of all the other colours together."""
    return _varied(random.choice(random.choices((_YELLOWS, _WHITES, _OTHERS), (yellow, white, 1))[0]), random)


def _varied(colour: Colour, random: Random) -> Colour:
    red, green, blue = (each + random.gauss(0, 7) for each in colour)
    return red, green, blue


def _dark(random: Random) -> Colour:
    shade = random.uniform(25, 80)
    return shade, shade, shade


def _both(inner: float, outer: float) -> tuple[Span, Span]:
    return (inner, outer), (-outer, -inner)


def _wheels(axles: Sequence[float], radius: float, half: float, hub: Colour, random: Random) -> list[Solid]:
    tyre = _dark(random)
    tyres = [disc(x, radius, radius, side, tyre) for x in axles for side in _both(half - 0.8 * radius, half)]
    return tyres + [disc(x, radius, radius / 2, (-half - 0.02, half + 0.02), hub) for x in axles]


def _tracks(reach: float, random: Random) -> list[Solid]:
    outline = [
        (0.3 - reach, 0),
        (reach - 0.3, 0),
        (reach, 0.45),
        (reach - 0.3, 0.9),
        (0.3 - reach, 0.9),
        (-reach, 0.45),
    ]
    colour = random.choice((_dark(random), random.choice(_EARTHS)))
    tracks = [prism(outline, side, colour) for side in _both(0.85, 1.45)]
    return [*tracks, block((0.5 - reach, reach - 0.5), (-1.47, 1.47), (0.25, 0.65), _dark(random))]


def _cab(along: Span, across: Span, up: Span, sill: float, colour: Colour, random: Random) -> list[Solid]:
    """Glass from the height `sill`, with pillars and a roof."""
    (back, front), (right, left), (low, high) = along, across, up
    top, glass = front - random.uniform(0.05, 0.4), _varied(random.choice(((35, 45, 50), (75, 95, 105))), random)
    sides = (right - 0.02, right + 0.08), (left - 0.08, left + 0.02)
    pillars = ((back, sill), (back, high)), ((front, sill), (top, high))
    return [
        block(along, across, (low, sill), colour),
        prism([(back, sill), (front, sill), (top, high), (back, high)], across, glass),
        block((back, top), across, (high, high + 0.12), colour),
        *(beam(start, end, (0.12, 0.12), side, colour) for start, end in pillars for side in sides),
    ]


def _fittings(along: Span, half: float, up: Span, random: Random) -> list[Solid]:
    """Grilles, hatches and lettering, which stand just proud of a body."""
    fittings = []
    for _ in range(random.randint(3, 8)):
        x, y, z = random.uniform(along[0], along[1] - 0.6), random.uniform(-half, half - 0.6), random.uniform(*up)
        length, colour = random.uniform(0.25, 0.9), random.choice((_dark(random), _dark(random), paint(random)))
        side = block((x - 0.03, x + length), (-half - 0.02, half + 0.02), (z - random.uniform(0.1, 0.4), z), colour)
        fittings.append(random.choice((side, block((x, x + length), (y, y + 0.6), (up[0], up[1] + 0.08), colour))))
    return fittings


def _reached(start: Span, angle: float, length: float) -> Span:
    return start[0] + length * math.cos(angle), max(start[1] + length * math.sin(angle), 0.5)


def _bucket(at: Span, size: float, half: float, colour: Colour) -> Solid:
    outline = (0, 0.5), (-0.45, 0), (-0.3, -0.45), (0.7, -0.5)
    return prism([(at[0] + size * x, at[1] + abs(size) * z) for x, z in outline], (-half, half), colour)


def _excavator(random: Random) -> list[Solid]:
    colour, dark, scale = paint(random, 4, 1), _dark(random), random.uniform(0.7, 1.1)
    arm, cab = (random.choices((colour, dark, paint(random, 0, 4)), odds)[0] for odds in ((8, 1, 1), (2, 3, 1)))
    tail, deck, rise = -2.6 * scale, random.uniform(1.9, 2.3), random.uniform(0.55, 1.35)
    foot = 0.5, 1.6
    bend = _reached(foot, rise, 2.8 * scale)
    elbow = _reached(bend, rise - random.uniform(0.55, 0.85), 3.1 * scale)
    wrist = _reached(elbow, random.uniform(-2.0, -0.7), 3.2 * scale)
    house = [
        prism([(tail, 1.1), (0, 1.1), (0, deck), (tail + 0.4, deck), (tail, deck - 0.35)], (-1.3, 1.3), colour),
        block((0, 1.2), (-1.3, -0.4), (1.1, deck - 0.3), colour),
        block((tail, 1.3), (-1.32, 1.32), (0.95, random.uniform(1.1, 1.35)), dark),
        *_fittings((tail + 0.2, 0), 1.3, (1.5, deck), random),
        *_cab((-0.2, 1.5), (0.35, 1.3), (1.1, random.uniform(2.8, 3.2)), 1.6, cab, random),
        beam(foot, bend, (0.4, 0.8), (-0.28, 0.24), arm),
        disc(*bend, 0.4, (-0.28, 0.24), arm),
        beam(bend, elbow, (0.8, 0.35), (-0.28, 0.24), arm),
        beam(_reached(elbow, 1.6, 0.5), wrist, (0.6, 0.28), (-0.2, 0.16), arm),
        beam((1.3, 1.3), bend, (0.2, 0.1), (-0.4, 0.36), dark),
        beam((bend[0], bend[1] + 0.5), _reached(elbow, 1.7, 0.7), (0.2, 0.1), (-0.1, 0.1), dark),
        _bucket(wrist, -random.uniform(0.8, 1.2), random.uniform(0.15, 0.6), _dark(random)),
    ]
    base = _tracks(2.2 * scale, random) if random.random() < 0.85 else _wheels((-1.3, 1.3), 0.55, 1.3, colour, random)
    return house + turned(base, random.choice((0, random.uniform(0, math.pi))))


def _loader(random: Random) -> list[Solid]:
    """On wheels, or on tracks as a bulldozer."""
    colour, dark, tail = paint(random, 8, 1), _dark(random), -random.uniform(2.4, 3.5)
    hand = _reached((1, 2), random.triangular(-0.6, 0.9, -0.6), 2.8)
    wheels = _wheels((-1.6, 1.6), random.uniform(0.7, 0.95), 1.4, colour, random)
    return [
        *(wheels if random.random() < 0.75 else _tracks(2, random)),
        prism([(tail, 0.9), (-1, 0.9), (-1, 2.4), (tail + 0.2, random.uniform(1.9, 2.4))], (-0.85, 0.85), colour),
        block((-1, 1.8), (-0.7, 0.7), (0.6, 1.7), colour),
        *_fittings((tail + 0.2, -1), 0.85, (1.4, 2.2), random),
        *_cab((-1, 0.6), (-0.75, 0.75), (1.5, 3.3), 2.1, random.choice((colour, dark)), random),
        *(beam((0.9, 2), hand, (0.5, 0.3), side, colour) for side in _both(0.45, 0.65)),
        _bucket(hand, random.uniform(1.1, 1.5), 1.5, random.choice((colour, dark, random.choice(_EARTHS)))),
    ]


def _skip(along: Span, half: float, up: Span, colour: Colour, random: Random) -> list[Solid]:
    """An open box with ribs, which may be loaded."""
    (back, front), (low, high), ribs = along, up, random.randint(2, 7)
    load = [(back, low), (front, low), ((back + front) / 2, high + random.uniform(-1, 0.7))]
    return [
        block(along, (-half, half), (low, low + 0.1), colour),
        *(block(along, side, up, colour) for side in _both(half - 0.1, half)),
        *(block((x, x + 0.1), (-half, half), up, colour) for x in along),
        *(
            block((x, x + 0.14), side, up, colour)
            for x in (back + (front - back) * rib / ribs for rib in range(ribs))
            for side in _both(half, half + 0.1)
        ),
        prism(load, (0.1 - half, half - 0.1), random.choice((colour, *_EARTHS))),
    ]


def _lorry(body: Callable[[float, Random], list[Solid]]) -> Toy:
    """`body` is given the x of the tail. The cab starts at 0."""

    def lorry(random: Random) -> list[Solid]:
        colour, dark, tail = paint(random, 0.6, 2.5), _dark(random), -random.uniform(4.5, 7)
        axles = [1.0, tail + 1.1, *random.choice(([], [tail + 2.4], [tail + 2.4, -0.8]))]
        return [
            *_wheels(axles, random.uniform(0.5, 0.65), 1.27, paint(random, 0.2), random),
            block((tail, 1.9), (-1.05, 1.05), (0.55, 1.2), dark),
            *_fittings((tail + 3, 0), 1.15, (0.8, 1.1), random),
            *_cab((0.7, 2), (-1.2, 1.2), (0.8, 2.8), 1.95, colour, random),
            block((0.1, 0.8), (-1.2, 1.2), (1.1, 2.92), colour),
            block((2, 2.04), (-0.8, 0.8), (0.9, random.uniform(1.2, 1.7)), dark),
            *body(tail, random),
        ]

    return lorry


def _tipper(tail: float, random: Random) -> list[Solid]:
    return _skip((tail, -0.2), 1.2, (1.25, random.uniform(1.8, 3.1)), paint(random, 0.6), random)


def _mixer(tail: float, random: Random) -> list[Solid]:
    colour = paint(random, 0.5, 4)
    return [
        drum((-0.5, 0.25 * tail), (2.1, 2.3), (0.8, 1.15), colour),
        drum((0.25 * tail, 0.55 * tail), (2.3, 2.55), (1.15, 1.15), random.choice((colour, colour, paint(random)))),
        drum((0.55 * tail, 0.9 * tail), (2.55, 2.95), (1.15, 0.55), colour),
        beam((0.85 * tail, 1.2), (0.95 * tail, 3.5), (0.4, 0.7), (-0.45, 0.45), paint(random)),
        beam((0.9 * tail, 2.2), (tail - 0.6, 1.5), (0.3, 0.2), (-0.2, 0.2), _dark(random)),
    ]


def _crane(tail: float, random: Random) -> list[Solid]:
    colour, foot = paint(random, 2, 2), (0.7 * tail, 2.6)
    tip = _reached(foot, random.choice((0.08, random.uniform(0.3, 1.2))), random.uniform(6, 9))
    return [
        block((tail, 0), (-1.2, 1.2), (1.2, 1.5), colour),
        block((tail, 0.6 * tail), (-1.1, 1.1), (1.5, 2.5), random.choice((colour, _dark(random)))),
        *_cab((0.6 * tail, 0.35 * tail), (0.4, 1.2), (1.5, 2.9), 2, colour, random),
        beam(foot, tip, (0.8, 0.45), (-0.3, 0.3), colour),
        *(block((x, x + 0.3), (-2.4, 2.4), (0.6, 0.9), colour) for x in random.choice(([], [tail, -0.6]))),
    ]


def _bin(random: Random) -> list[Solid]:
    return _skip((0, random.uniform(2.5, 6)), 1.1, (0, random.uniform(0.8, 2.2)), paint(random), random)


def _cabin(random: Random) -> list[Solid]:
    along, up = (0, random.uniform(2.5, 8)), (0, random.uniform(1.5, 2.8))
    return [block(along, (-1.2, 1.2), up, paint(random, 0.7, 2)), *_fittings(along, 1.2, (0.8, up[1]), random)]


def _tank(random: Random) -> list[Solid]:
    length, stand = random.uniform(3, 8), paint(random)
    stands = [block((x, x + 0.2), (-1.1, 1.1), (0, random.choice((0.8, 2.4))), stand) for x in (0.3, length - 0.5)]
    return [drum((0, length), (1.3, 1.3), (1, 1), paint(random, 0.5, 2)), *stands]


def _stack(random: Random) -> list[Solid]:
    """Beams, shutters or frames, in untidy layers."""
    colours, solids = (paint(random, 2), random.choice((*_EARTHS, _dark(random)))), list[Solid]()
    gap, thickness = random.uniform(0.25, 0.9), random.uniform(0.08, 0.4)
    for layer in range(random.randint(2, 5)):
        reach, up = random.uniform(1, 3), (0.35 * layer, 0.35 * layer + thickness)
        rows = [gap * row for row in range(-random.randint(1, 3), random.randint(1, 3))]
        bars = [block((-reach, reach), (y, y + thickness), up, random.choices(colours, (3, 1))[0]) for y in rows]
        solids += turned(bars, layer * math.pi / 2 + random.gauss(0, 0.1))
    return solids


def _lattice(random: Random) -> list[Solid]:
    """A piece of a tower crane, or a scaffold."""
    colour, bays, width = paint(random, 2), random.randint(2, 5), random.uniform(1, 2.5)
    struts: list[tuple[Span, Span]] = [((x, 0), (x, 1.5 * bays)) for x in (0, width)]
    struts += [((0, 1.5 * bay), (width, 1.5 * (bay + rise))) for bay in range(bays) for rise in (0, 1)]
    return [beam(start, end, (0.14, 0.14), side, colour) for start, end in struts for side in _both(0.6, 0.74)]


def _van(random: Random) -> list[Solid]:
    colour, roof, back = paint(random, 0.1, 2), random.uniform(1.4, 2), random.uniform(-2.3, -1.6)
    return [
        *_wheels((-1.4, 1.4), 0.33, 0.92, (150, 150, 150), random),
        prism([(-2.3, 0.3), (2.3, 0.3), (2.25, 0.8), (1.3, 1), (-2.3, 1)], (-0.9, 0.9), colour),
        prism([(back, 1), (1.3, 1), (0.6, roof), (back + 0.2, roof)], (-0.82, 0.82), (45, 55, 62)),
        block((back + 0.2, 0.6), (-0.82, 0.82), (roof, roof + 0.06), colour),
        block((back, random.choice((back + 0.3, -0.2))), (-0.85, 0.85), (1, roof), colour),
    ]


MACHINES: Sequence[Toy] = (*[_excavator] * 6, *[_loader] * 2, *map(_lorry, (_tipper, _tipper, _mixer, _crane)))
STORES: Sequence[Toy] = (_bin, _cabin, _tank, _stack, _stack, _lattice, _van)
