"""The figures that the two papers published, in percent."""

from collections.abc import Mapping

from models.papers.chain import Feature

# Igarza et al., Table 1. (Length, states): skilled EER of NAT and of LEN. None is free length.
TABLE_1: Mapping[tuple[int | None, int], tuple[float, float]] = {
    (None, 6): (30.41, 32.92),
    (None, 7): (33.13, 34.34),
    (750, 6): (30.24, 32.47),
    (750, 7): (28.05, 30.77),
    (750, 8): (30.36, 32.73),
    (1000, 5): (31.46, 32.83),
    (1000, 6): (29.51, 33.05),
    (1000, 7): (28.34, 31.67),
    (1000, 8): (30.03, 32.33),
    (1500, 5): (32.32, 34.59),
    (1500, 6): (29.63, 31.59),
    (1500, 7): (27.58, 30.37),
    (1500, 8): (31.52, 32.94),
    (2000, 6): (29.73, 31.97),
    (2000, 7): (29.78, 32.27),
    (2000, 8): (31.65, 32.67),
    (5000, 6): (30.90, 33.29),
    (5000, 7): (33.13, 34.34),
}

_XY = (Feature.X, Feature.Y)
_POLAR = (Feature.RHO, Feature.THETA)

# Igarza et al., Table 2. Features: EER of NAT skilled and casual, then of LEN skilled and casual.
TABLE_2: Mapping[tuple[Feature, ...], tuple[float, float, float, float]] = {
    _XY: (27.58, 20.08, 30.37, 22.63),
    _POLAR: (36.40, 25.79, 35.17, 23.07),
    (*_XY, Feature.THETA): (29.45, 18.19, 30.62, 20.76),
    (*_XY, Feature.RHO): (29.43, 18.44, 30.45, 20.95),
    (*_XY, *_POLAR): (27.94, 16.32, 29.58, 18.45),
    (*_XY, *_POLAR, Feature.RADIUS): (27.81, 15.89, 31.00, 18.56),
    (*_XY, *_POLAR, Feature.LENGTH): (27.60, 17.47, 29.28, 17.95),
    (*_XY, *_POLAR, Feature.RADIUS, Feature.LENGTH): (28.33, 17.41, 30.15, 18.20),
}

# Da Sacco et al.: 100 people, with five signatures each to train and one to test.
RECOGNITION_RATE = 97.0
