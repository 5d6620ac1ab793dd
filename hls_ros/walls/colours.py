"""The colours of wall types, the same in pictures, markers and worlds. RGB from 0 to 255."""

Colour = tuple[int, int, int]
WINDOW_COLOUR = (90, 200, 240)
KEEP_OUT_COLOUR = (70, 70, 70)
_TYPES = (
    (215, 50, 40),
    (30, 150, 60),
    (40, 80, 220),
    (240, 150, 0),
    (160, 60, 190),
    (140, 90, 50),
)


def type_colour(number: int) -> Colour:
    """Types count from 1."""
    return _TYPES[(number - 1) % len(_TYPES)]
