"""Ink as an SVG drawing at its true size."""

from models.ink.ink import Ink
from models.ink.outline import outline_of

PEN_WIDTH_MM = 0.5
MARGIN_MM = 2.0


def to_svg(ink: Ink) -> str:
    """One path per stroke. It holds the shape alone: no speed, pressure or order of writing."""
    corner = ink.corner_mm - MARGIN_MM
    width, height = ink.extent_mm + 2 * MARGIN_MM
    outline, paths = outline_of(ink), []
    for stroke in outline.strokes:
        points = [f"{x:.2f},{y:.2f}" for x, y in (outline.xy_mm[stroke] - corner).tolist()]
        # A line of no length is drawn as a dot, while a lone move is not drawn at all.
        paths.append(f'<path d="M{points[0]} L{" ".join(points[1:] or points)}"/>\n')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.2f}mm" height="{height:.2f}mm" '
        f'viewBox="0 0 {width:.2f} {height:.2f}" fill="none" stroke="black" '
        f'stroke-width="{PEN_WIDTH_MM}" stroke-linecap="round" stroke-linejoin="round">\n'
        f"{''.join(paths)}</svg>\n"
    )
