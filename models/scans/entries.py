"""Gathers a form's handwritten pieces into entries: a name, an amount, a signature.

Lengths are in heights of the form's letters.
"""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from models.arrays import Bools, Ints
from models.scans.form import Form
from models.scans.pieces import PixelBox

# The work grows with the square of this. A form that is filled in all over has a few hundred.
MAX_PIECES = 1_500

# An entry has a piece this tall. Lower ones may be print that was not recognised.
_TALL = 1.45
# Gaps between two words and between two lines of one entry. On one rule, words lie further apart.
_SPACE, _SPACE_ON_A_RULE, _LEADING = 4.5, 9, 0.9
# Large writing has wider spaces.
_SPACE_IN_HEIGHTS = 1.6
# A dot, an accent or a low letter is this near.
_LOW_SPACE, _LOW_LEADING = 2.2, 1.0
_MOST_ABOVE_A_RULE = 4


@dataclass(frozen=True, eq=False)
class FormEntry:
    """Pieces that were written together, and the field's rule that they stand on, if any."""

    pieces: Ints
    box: PixelBox
    rule: PixelBox | None


def entries_in(form: Form, written: Bools) -> list[FormEntry]:
    """The entries that those of the form's pieces make, in reading order."""
    pieces, letter_px = form.pieces, form.letter_px
    lettered = np.zeros(len(pieces), bool)
    for line in form.lettering:
        if line.letter_px < _TALL * letter_px:
            lettered |= pieces.within(line.box)
    tall = written & ~lettered & (pieces.height >= _TALL * letter_px)
    groups = _grouped(form, np.flatnonzero(tall))
    entries = [FormEntry(each, box := pieces.box(each), _rule_under(form, box)) for each in groups]
    entries = _with_low_pieces(form, entries, written & ~tall, lettered)
    return _in_reading_order(_joined(form, entries))


def _rule_under(form: Form, box: PixelBox) -> PixelBox | None:
    """The rule nearest its foot, of those below its upper third."""
    under = [
        rule
        for rule in form.fields
        if rule.columns_shared(box) > min(box.width, rule.width) / 2
        and box.top + box.height / 3 < rule.top < box.foot + _MOST_ABOVE_A_RULE * form.letter_px
    ]
    return min(under, key=lambda rule: abs(rule.top - box.foot), default=None)


def _gaps_px(boxes: list[PixelBox]) -> tuple[Ints, Ints]:
    """Across and down, between each two. An overlap is negative."""
    left, top, right, foot = np.array(boxes).reshape(-1, 4).T
    across = np.maximum(left[:, None], left) - np.minimum(right[:, None], right)
    return across, np.maximum(top[:, None], top) - np.minimum(foot[:, None], foot)


def _grouped(form: Form, tall: Ints) -> list[Ints]:
    boxes = [form.pieces.box(piece) for piece in tall[:, None]]
    return [tall[group] for group in _linked(form, boxes)]


def _joined(form: Form, entries: list[FormEntry]) -> list[FormEntry]:
    """Low pieces may have bridged the gap between two."""
    joined = []
    for group in _linked(form, [entry.box for entry in entries]):
        pieces = np.concatenate([entries[each].pieces for each in group])
        joined.append(FormEntry(pieces, box := form.pieces.box(pieces), _rule_under(form, box)))
    return joined


def _linked(form: Form, boxes: list[PixelBox]) -> list[list[int]]:
    """Sets of boxes that are near each other, nearest first, and never on two fields."""
    across, down = (gaps / form.letter_px for gaps in _gaps_px(boxes))
    rules = [_rule_under(form, box) for box in boxes]
    sets, rule_of = DisjointSet(range(len(boxes))), dict(enumerate(rules))
    heights = np.array([box.height for box in boxes]) / form.letter_px
    space = np.maximum(_SPACE, _SPACE_IN_HEIGHTS * np.add.outer(heights, heights) / 2)
    pairs = np.argwhere(np.triu((across < space.clip(_SPACE_ON_A_RULE)) & (down < _LEADING), 1))
    nearness = np.hypot(across.clip(0), 3 * (down + 1).clip(0))
    for one, other in sorted(pairs.tolist(), key=lambda pair: nearness[pair[0], pair[1]]):
        ours, theirs = rule_of[sets[one]], rule_of[sets[other]]
        if ours and theirs and ours != theirs:
            # On lined paper one word may reach a lower line than the next.
            abreast = -down[one, other] * form.letter_px > 0.6 * max(
                boxes[one].height, boxes[other].height
            )
            if not (abreast and ours.columns_shared(theirs) > 0):
                continue
        elif (
            (rule := ours or theirs)
            and across[one, other] > _LOW_SPACE
            and min(rule.columns_shared(boxes[each]) for each in (one, other)) < 0
        ):
            continue  # in the next field, whose rule was too short to find
        if across[one, other] < space[one, other] or (ours and ours == theirs):
            sets.merge(one, other)
            rule_of[sets[one]] = ours or theirs
    return [sorted(group) for group in sets.subsets()]


def _with_low_pieces(
    form: Form, entries: list[FormEntry], low: Bools, lettered: Bools
) -> list[FormEntry]:
    """Each goes to the nearest entry. What may be print must lie among the writing."""
    pieces, letter_px = form.pieces, form.letter_px
    low = low.copy()
    for _ in range(3 if entries else 0):
        gaps = []
        for entry in entries:
            box = entry.box
            across = np.maximum(pieces.left - box.right, box.left - pieces.right).clip(0)
            down = np.maximum(pieces.top - box.foot, box.top - pieces.foot).clip(0)
            gap = np.hypot(across / _LOW_SPACE, down / _LOW_LEADING) / letter_px
            gap[lettered & ~pieces.centred_in(box.grown(_LOW_SPACE * letter_px, 0))] = np.inf
            if entry.rule:
                # Labels are printed under a rule or beside it.
                label = (pieces.top >= entry.rule.top) & (pieces.width < 6 * pieces.height)
                label |= lettered & (pieces.left >= entry.rule.right)
                gap[label | (pieces.right <= entry.rule.left)] = np.inf
            gaps.append(gap)
        nearest, near = np.argmin(gaps, axis=0), low & (np.min(gaps, axis=0) < 1)
        low &= ~near
        for index, entry in enumerate(entries):
            joined = np.union1d(entry.pieces, np.flatnonzero(near & (nearest == index)))
            entries[index] = FormEntry(joined, pieces.box(joined), entry.rule)
    return entries


def _in_reading_order(entries: list[FormEntry]) -> list[FormEntry]:
    rows: list[list[FormEntry]] = []
    for entry in sorted(entries, key=lambda each: each.box.middle[1]):
        first = rows[-1][0].box if rows else None
        if first and 2 * first.rows_shared(entry.box) > min(first.height, entry.box.height):
            rows[-1].append(entry)
        else:
            rows.append([entry])
    return [entry for row in rows for entry in sorted(row, key=lambda each: each.box.left)]
