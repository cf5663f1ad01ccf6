"""Says which of a form's entries are signatures, from where they stand.

Nothing in a payee's name says that it is not a signature, so only the place can. On a cheque that
is the bottom right. On any other form it is the field with most room, and an empty field that
could be the signature's makes all others doubtful. Lengths are in heights of the form's letters.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from models.scans.entries import FormEntry, entries_in
from models.scans.form import Form
from models.scans.pieces import PixelBox

_LEAST_EXTENT, _LEAST_WRITTEN = 4.5, 2.5
# Figures and block capitals: separate, narrow, and all lower than this.
_FIGURE_HEIGHT, _FIGURE_SHAPE = 3.0, 1.6
# A line for a name has less room above it than the first. The second may always be for a
# signature, and more than the third counts no further.
_LEAST_ROOM, _ENOUGH_ROOM, _AMPLE_ROOM = 5.0, 7.0, 13.0
_LEAST_OF_HEIGHT = 0.75
# Fields are alike if one has this share of the other's room, and of its length.
_ALIKE_ROOM, _ALIKE_LENGTH = 0.7, 0.8
# Filled-in words are lower than this, or this much longer than high.
_TALL, _LINE_SHAPE = 6.0, 3.5
# A signature stands out if it is this much taller than other writing or, with none, this tall.
_OUTSTANDING, _TALL_ALONE = 1.4, 5.0
# A blank space this wide can be signed in, and a line this long is no date's.
_BLANK_WIDTH, _SIGNATURE_LINE = 16, 28
# The length of the lines of print in a paragraph of terms.
_TERMS = 250

# A cheque is this much wider than high, and has a line of so many digits this low on it.
_CHEQUE_SHAPE, _CODE_FIGURES, _CODE_FROM = 1.8, 10, 0.78
# Its signature's middle is beyond these shares of its width and height, and no more than this
# share of the height is free between it and the code line.
_SIGNED_FROM, _MOST_FREE_BELOW = (0.55, 0.52), 0.22
_ROOM_ON_A_CHEQUE = 4.0
_MOST_OUT_OF_ROW = 3

# A region takes all of an entry with the first share of its ink inside, and none under the second.
_MOSTLY, _BARELY = 0.75, 0.35
# Beside an entry in a region, one with less than this share of its ink has strayed in.
_STRAY = 0.2

_UPSIDE_DOWN = "it seems to be upside down"


@dataclass(frozen=True)
class Choice:
    """The entries in a signature's place. With a `doubt`, they may be other writing.

    If the sheet `seems_unsigned` they probably are, or there are none and it has a place for one.
    """

    entries: list[FormEntry]
    doubt: str | None = None
    seems_unsigned: bool = False


def signatures_on(form: Form, *, is_form: bool) -> Choice:
    entries = [entry for entry in entries_in(form, form.written) if _is_large(form, entry)]
    if not is_form:
        # What else is marked may be print in a script that is not recognised.
        taken = sum(form.pieces.area[entry.pieces].sum() for entry in entries)
        if taken < _MOSTLY * form.pieces.area[form.written].sum():
            return Choice(entries, "it has other marks beside the writing")
        return _beside(form, entries, entries, _empty_fields(form, entries))
    if _is_upside_down(form):
        return Choice(entries, _UPSIDE_DOWN, seems_unsigned=True)
    if code_line := _code_line(form):
        return _on_a_cheque(form, entries, code_line)
    choice = _on_a_form(form, entries)
    if choice.seems_unsigned or not choice.entries:
        # A thin signature can break up into pieces that are as small as figures.
        broken = [each for each in entries if _is_figures(form, each) and _is_tall(form, each)]
        if len(broken) == 1 and _is_marked(form, broken[0]):
            return Choice(broken, "the writing in the signature's place may be figures")
    return choice


def signatures_within(form: Form, region: PixelBox, *, is_form: bool) -> Choice:
    pieces = form.pieces
    inside, cut = form.written & pieces.centred_in(region), ~pieces.within(region)
    for entry in entries_in(form, form.written):
        share = np.average(inside[entry.pieces], weights=pieces.area[entry.pieces])
        if not _BARELY < share < _MOSTLY:
            inside[entry.pieces] = share >= _MOSTLY
        cut[entry.pieces] |= share < _MOSTLY
    entries = [entry for entry in entries_in(form, inside) if _is_large(form, entry)]
    most = max((pieces.area[entry.pieces].sum() for entry in entries), default=0)
    entries = [entry for entry in entries if pieces.area[entry.pieces].sum() > _STRAY * most]
    rules = [
        rule
        for rule in _empty_fields(form, entries)
        if rule.rows_shared(region) > 0 and rule.columns_shared(region) > rule.width / 2
    ]
    if is_form and _is_upside_down(form):
        return Choice(entries, _UPSIDE_DOWN, seems_unsigned=True)
    if not entries:
        return Choice([], seems_unsigned=bool(rules or _code_line(form)))
    for entry in (each for each in entries if not _is_tall(form, each)):
        is_cut = np.average(cut[entry.pieces], weights=pieces.area[entry.pieces]) > _MOSTLY
        if is_form and (is_cut or _is_figures(form, entry)):
            return Choice(entries, "the writing there may be figures, or another field's")
    return _beside(form, entries, entries, rules)


def _beside(
    form: Form, placed: list[FormEntry], entries: list[FormEntry], empty: list[PixelBox]
) -> Choice:
    """The choice of those placed, on a sheet that has these entries and these empty fields."""
    if not placed:
        rooms = (_room_above(form, rule, rule.top) for rule in empty)
        return Choice([], seems_unsigned=max(rooms, default=0) >= _LEAST_ROOM)
    doubt = _empty_rival(form, placed, empty)
    is_likely = _stand_out(form, placed, entries) and _is_marked(form, placed[-1])
    return Choice(placed, doubt, bool(doubt) and not is_likely)


def _stand_out(form: Form, placed: list[FormEntry], entries: list[FormEntry]) -> bool:
    """Whether they are all written larger than words that are only filled in."""

    def height(entry: FormEntry) -> float:
        return float(form.pieces.height[entry.pieces].max()) / form.letter_px

    others = [
        height(each) for each in entries if each not in placed and not _is_figures(form, each)
    ]
    least = max(_OUTSTANDING * float(np.median(others)), _FIGURE_HEIGHT) if others else _TALL_ALONE
    return all(height(each) > min(least, _TALL) for each in placed)


def _has_label_at(form: Form, rule: PixelBox | None, *, end: bool = False) -> bool:
    """Beside its start, as a name's or a memo's has. It may be too short to be told as print."""
    if rule is None:
        return False
    pieces, letter_px = form.pieces, form.letter_px
    x = rule.right + round(2 * letter_px) if end else rule.left - round(2 * letter_px)
    beside = PixelBox(x, rule.top, x, rule.top).grown(2.3 * letter_px, letter_px)
    letters = pieces.centred_in(beside) & (np.abs(pieces.height / letter_px - 0.8) < 0.4)
    labels = [line.box for line in form.lettering if line.box.top < rule.top - letter_px / 3]
    labels += [pieces.box(letters)] if letters.any() else []
    return any(
        label.rows_shared(beside) > 0 and label.columns_shared(beside) > 1.5 * letter_px
        for label in labels
    )


def _is_marked(form: Form, entry: FormEntry) -> bool:
    """Whether it has a label just under it or follows terms, as a signature does."""
    field = entry.rule or entry.box
    under = PixelBox(field.left, field.foot, field.right, field.foot + round(2.5 * form.letter_px))
    labelled = any(
        min(line.box.rows_shared(under), line.box.columns_shared(under)) > 0
        for line in form.lettering
    )
    top = form.sheet._replace(foot=form.sheet.top)
    return _has_terms_between(form, top, entry.box) or (
        labelled and not _has_label_at(form, entry.rule)
    )


def _is_upside_down(form: Form) -> bool:
    """Then letters share their heads more than their feet, or writing hangs under its rules."""
    printed = [line for line in form.lettering if line.sure]
    if sum(line.hanging for line in printed) > 1.1 * sum(line.letters for line in printed):
        return True
    reach, above, below = round(1.2 * form.letter_px), 0, 0
    for rule in form.fields:
        over = rule._replace(top=rule.top - reach, foot=rule.top)
        under = rule._replace(top=rule.foot, foot=rule.foot + reach)
        above += int(form.pieces.marks(form.written, over).sum())
        below += int(form.pieces.marks(form.written, under).sum())
    return below > 1.5 * above + 4 * form.letter_px**2


def _is_tall(form: Form, entry: FormEntry) -> bool:
    return entry.box.height >= _LEAST_EXTENT * form.letter_px


def _is_large(form: Form, entry: FormEntry) -> bool:
    """Not a figure or two, even with their label and a rule that was too short to find."""
    pieces, box, letter_px = form.pieces, entry.box, form.letter_px
    if _is_tall(form, entry):
        return True
    marks = pieces.marks(entry.pieces[pieces.height[entry.pieces] > 1.2 * letter_px], box)
    spans = len(marks) - marks[::-1].argmax(axis=0) - marks.argmax(axis=0)
    written_px = np.count_nonzero(marks.any(axis=0) & (spans > letter_px / 2))
    return bool(box.width >= _LEAST_EXTENT * letter_px and written_px >= _LEAST_WRITTEN * letter_px)


def _is_figures(form: Form, entry: FormEntry) -> bool:
    width, height, area = (
        x[entry.pieces] for x in (form.pieces.width, form.pieces.height, form.pieces.area)
    )
    figures = (height < _FIGURE_HEIGHT * form.letter_px) & (width < _FIGURE_SHAPE * height)
    is_low = entry.box.height < _TALL * form.letter_px
    return bool(is_low and np.average(figures, weights=area) > 0.8 and figures.sum() > 2)


def _code_line(form: Form) -> PixelBox | None:
    sheet = form.sheet
    low = [
        line
        for line in form.lettering
        if line.box.middle[1] > sheet.top + _CODE_FROM * sheet.height
        and line.figures > 0.7 * line.letters
    ]
    for line in low if sheet.width > _CHEQUE_SHAPE * sheet.height else ():
        abreast = [each for each in low if each.box.rows_shared(line.box) > line.box.height / 2]
        if sum(each.figures for each in set(abreast)) >= _CODE_FIGURES and line.sure:
            return line.box
    return None


def _on_a_cheque(form: Form, entries: list[FormEntry], code_line: PixelBox) -> Choice:
    sheet = form.sheet

    def is_in_place(box: PixelBox) -> bool:
        share = (np.array(box.middle) - sheet[:2]) / (sheet.width, sheet.height)
        return bool((share > _SIGNED_FROM).all()) and box.middle[1] < code_line.foot

    def could_be_signed_below(entry: FormEntry) -> bool:
        foot = max(entry.box.foot, entry.rule.top if entry.rule else 0)
        return code_line.top - foot > _MOST_FREE_BELOW * sheet.height

    placed = [
        entry
        for entry in entries
        if is_in_place(entry.box) and _room(form, entry) >= _ROOM_ON_A_CHEQUE
        if not (_is_figures(form, entry) and could_be_signed_below(entry))
    ]
    if any(_is_figures(form, entry) for entry in placed) and len(placed) > 1:
        placed = [entry for entry in placed if not _is_figures(form, entry)]
    if any(_is_figures(form, entry) or could_be_signed_below(entry) for entry in placed):
        doubt = "the writing at its bottom right may be a date or an amount"
        return Choice(placed, doubt, not all(_is_tall(form, entry) for entry in placed))
    if not placed:
        return Choice([], seems_unsigned=True)
    rules = [rule for rule in _empty_fields(form, entries) if is_in_place(rule)]
    choice = _beside(form, placed, entries, rules)
    if not choice.doubt and _may_be_a_memo(form, placed[0], entries):
        return Choice(placed, "the writing at its bottom right may be a memo")
    return choice


def _may_be_a_memo(form: Form, entry: FormEntry, entries: list[FormEntry]) -> bool:
    """A cheque may be signed at the left, or mirrored. Any two of three signs raise the doubt."""
    row, reach = (entry.rule or entry.box).foot, _MOST_OUT_OF_ROW * form.letter_px
    has_rival = any(
        rule.right < entry.box.left
        and abs(rule.foot - row) < reach
        and rule.width > _BLANK_WIDTH * form.letter_px
        and not _has_label_at(form, rule)
        for rule in form.fields
    )
    is_small = not _stand_out(form, [entry], entries)
    has_label = _has_label_at(form, entry.rule) or _has_label_at(form, entry.rule, end=True)
    return has_rival + is_small + has_label >= 2


def _on_a_form(form: Form, entries: list[FormEntry]) -> Choice:
    heading = min(line.box.foot for line in form.lettering) if form.lettering else 0
    words = [
        entry for entry in entries if not _is_figures(form, entry) and entry.box.middle[1] > heading
    ]
    empty = _empty_fields(form, entries)
    rooms = [_room(form, entry) for entry in words]
    least = _alike_room(max(rooms, default=0))
    placed = [entry for entry, room in zip(words, rooms, strict=True) if room >= least]
    placed = [each for each in placed if not any(_leads_to(form, each, one) for one in placed)]
    choice = _beside(form, placed, entries, empty)
    if choice.doubt or not placed:
        return choice
    tallest = max(placed, key=lambda entry: entry.box.height)
    if any(_may_be_a_name_under(entry, tallest) for entry in placed):
        return Choice([tallest], "it has writing below the signature that may be a name")
    stand_out = _stand_out(form, placed, entries)
    if any(_has_blank_space_below(form, entry, entries) for entry in placed):
        doubt = "it has a blank space that may be for the signature"
        return Choice(placed, doubt, not (stand_out or _is_marked(form, placed[-1])))
    if not (stand_out or all(_is_marked(form, entry) for entry in placed)):
        return Choice(placed, "nothing marks the signature's place, and this may be a name")
    return choice


def _may_be_a_name_under(entry: FormEntry, tallest: FormEntry) -> bool:
    is_low = _OUTSTANDING * entry.box.height < tallest.box.height
    is_long = entry.box.width > _LINE_SHAPE * entry.box.height
    return is_low and is_long and entry.box.top > tallest.box.foot


def _alike_room(room: float) -> float:
    """The least room that a field needs, to be as likely as one with this much."""
    return min(max(_ALIKE_ROOM * room, _LEAST_ROOM), _ENOUGH_ROOM)


def _is_a_line_of_words(form: Form, entry: FormEntry) -> bool:
    box = entry.box
    return box.height < _TALL * form.letter_px or box.width > _LINE_SHAPE * box.height


def _leads_to(form: Form, entry: FormEntry, later: FormEntry) -> bool:
    """Whether it is a name or the like, above a roomier field. Joint holders' fields are alike."""
    shorter, longer = sorted((each.rule or each.box).width for each in (entry, later))
    share = 0.9 if shorter > _ALIKE_LENGTH * longer else 1
    is_tighter = _room(form, entry) < share * _room(form, later)
    is_tighter |= _has_terms_between(form, entry.box, later.box)
    return later.box.top > entry.box.foot and is_tighter and _is_a_line_of_words(form, entry)


def _has_terms_between(form: Form, upper: PixelBox, lower: PixelBox) -> bool:
    """Details are filled in above a contract's terms, and it is signed below them."""
    between = [line for line in form.lettering if upper.foot < line.box.top < lower.top]
    return sum(line.box.width for line in between) > _TERMS * form.letter_px


def _empty_fields(form: Form, entries: list[FormEntry]) -> list[PixelBox]:
    return [
        rule
        for rule in form.fields
        if not any(
            entry.rule == rule
            or min(entry.box.rows_shared(rule), entry.box.columns_shared(rule)) > 0
            for entry in entries
        )
    ]


def _empty_rival(form: Form, placed: list[FormEntry], empty: list[PixelBox]) -> str | None:
    for entry in placed:
        length_px: float = (entry.rule or entry.box).width
        if _is_a_line_of_words(form, entry):
            length_px = min(length_px, _SIGNATURE_LINE * form.letter_px)
        for rule in empty:
            if _has_terms_between(form, rule, entry.box):
                continue
            room = _room_above(form, rule, rule.top)
            is_later = rule.top > entry.box.foot + _LEAST_ROOM * form.letter_px
            if room >= _alike_room(_room(form, entry)) and (
                is_later or rule.width >= _ALIKE_LENGTH * length_px
            ):
                return "it has an empty line or box that may be for the signature"
    return None


def _obstacles(form: Form, box: PixelBox) -> list[PixelBox]:
    """The print and rules that share a fair part of its columns."""
    printed = [line.box for line in form.lettering if line.sure]
    return [each for each in (*printed, *form.rules) if each.columns_shared(box) > box.width / 5]


def _room_above(form: Form, box: PixelBox, row: float) -> float:
    feet = [each.foot for each in _obstacles(form, box) if each.foot < row - 2]
    return min((row - max(feet, default=form.sheet.top)) / form.letter_px, _AMPLE_ROOM)


def _room(form: Form, entry: FormEntry) -> float:
    """The clear height that it was written in."""
    # A stroke of its own may have been straight enough to pass for a rule.
    width_px = entry.box.width + form.letter_px
    own = [r for r in form.rules if r.rows_shared(entry.box) > 0 and r.width < width_px]
    form = replace(form, rules=[rule for rule in form.rules if rule not in own])
    if entry.rule:
        room = min(_room_above(form, box, entry.rule.top) for box in (entry.rule, entry.box))
    else:
        middle = entry.box.middle[1]
        tops = [each.top for each in _obstacles(form, entry.box) if each.top > middle]
        below = (min(tops, default=form.sheet.foot) - middle) / form.letter_px
        room = _room_above(form, entry.box, middle) + below
    # A signature may be written across print.
    return min(max(room, _LEAST_OF_HEIGHT * entry.box.height / form.letter_px), _AMPLE_ROOM)


def _has_blank_space_below(form: Form, entry: FormEntry, entries: list[FormEntry]) -> bool:
    """Whether a low entry is followed by a label with as much room beside it."""
    letter_px = form.letter_px
    if not _is_a_line_of_words(form, entry):
        return False
    foot = max(entry.box.foot, entry.rule.foot if entry.rule else 0)
    # The entry's own label may be just under it.
    later = [line.box for line in form.lettering if line.box.top > foot + 2.5 * letter_px]
    if not later:
        return False
    free = np.ones(np.ceil(np.array(form.pieces.labels.shape) / letter_px).astype(int), np.uint8)
    free[: int(foot / letter_px) + 1] = 0
    for box in (*(line.box for line in form.lettering), *form.rules, *(e.box for e in entries)):
        left, top, right, bottom = (int(each / letter_px) for each in box)
        free[top : bottom + 1, left : right + 1] = 0
    space = np.ones((int(_ALIKE_ROOM * _room(form, entry)), _BLANK_WIDTH), np.uint8)
    return bool(cv2.erode(free, space, borderValue=0).any())
