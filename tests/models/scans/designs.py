"""Made-up cheques, cards and forms of varied design, filled in by hand and scanned.

A seed gives one design, signed or not. Handwriting is given as how much of each pixel it covers.
"""

from functools import cache
from pathlib import Path

import cv2
import matplotlib
import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFont

from models.scans.region import Region
from models.synthetic.writer import Writer
from tests.models.scans.forms import FONTS as INTER
from tests.models.scans.paper import saved, sheet

_SHIPPED = Path(matplotlib.get_data_path()) / "fonts/ttf"
FONTS = [
    *INTER,
    *(each for each in sorted(_SHIPPED.glob("DejaVu*")) if "Display" not in each.name),
    *sorted(_SHIPPED.glob("STIXGeneral*")),
    *(_SHIPPED / f"{name}.ttf" for name in ("cmr10", "cmss10", "cmtt10", "cmti10")),
]
BANKS = ("NORTHGATE BANK", "Harbour Savings and Loan", "Banque du Littoral", "First Valley Trust")
SIGN_HERE = ("Authorised signature", "Signature", "SIGNATURE", "Please sign above", "Firma", "")
TERMS = (
    "the holder agrees to pay any charges set out in our tariff and to keep each card safe "
    "we may close an account after giving two months notice in writing"
)
PENS = ((25, 25, 30), (20, 35, 130), (45, 70, 175), (60, 60, 70))
PRINTS = ((10, 10, 10), (10, 10, 10), (20, 40, 95), (20, 75, 50), (95, 25, 35))
STAMPS = ((205, 45, 55), (130, 65, 180), (40, 140, 85), (215, 70, 120))


def cropped(cover):
    left, top, width, height = cv2.boundingRect((cover > 0.3).view(np.uint8))
    return cover[top : top + height, left : left + width].astype(np.float32)


@cache
def words(number):
    return cropped(sheet(Writer(700 + number).genuine(0), 150, 0.9, 2))


class Design:
    """A sheet, measured in millimetres."""

    def __init__(self, rng, width_mm, height_mm, most_dpi=400):
        self.rng, self.width, self.height = rng, width_mm, height_mm
        self.dpi = min(self.pick((150, 200, 200, 240, 300, 300, 400)), most_dpi)
        self.px = self.dpi / 25.4
        self.size = (int(width_mm * self.px), int(height_mm * self.px))
        self.page = Image.new("RGB", self.size, tuple(rng.integers(228, 256, 3).tolist()))
        self.draw = ImageDraw.Draw(self.page)
        self.font, self.colour, self.pen = self.pick(FONTS), self.pick(PRINTS), self.pick(PENS)
        self.rule_px = max(round(rng.uniform(0.15, 0.35) * self.px), 1)
        self.dash_mm = self.pick((0, 0, 0, 0, 0.5, 1.5))
        self.points = rng.uniform(6.5, 10)
        self.bilevel = rng.random() < 0.4
        self.grey, self.stamped = self.bilevel, False
        self._pattern()

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def curve(self, points_mm, colour, width_px):
        points = np.asarray(points_mm) * self.px
        self.draw.line(
            np.column_stack([points.real, points.imag]).ravel().tolist(), colour, width_px
        )

    def _pattern(self):
        tint = tuple(self.rng.integers(165, 225, 3).tolist())
        kind, x = self.pick(("none", "waves", "hatch", "rosette", "words")), np.arange(self.width)
        width_px = max(round(0.15 * self.px), 1)
        for y in np.arange(-self.width, self.height, self.rng.uniform(1.5, 3)):
            if kind == "waves" and y > -3:
                self.curve(x + 1j * (y + 2.5 * np.sin(x / 4 + y / 3)), tint, width_px)
            elif kind == "hatch":
                self.curve([1j * y, self.width + 1j * (y + self.width)], tint, width_px)
            elif kind == "words" and y > 0:
                self.print(0, y, "NORTHGATE" * 24, 4, tint)
        if kind == "rosette":
            turn = np.linspace(0, 22 * np.pi, 2500)
            middle = self.rng.uniform(0.3, 0.8) * self.width + 0.55j * self.height
            self.curve(
                middle + (15 + 8 * np.cos(turn * 36 / 11)) * np.exp(1j * turn), tint, width_px
            )

    def print(self, x, y, text, points=None, colour=None, font=None):
        """Stands on `y`. Returns where it ends."""
        face = ImageFont.truetype(font or self.font, (points or self.points) * self.dpi / 72)
        self.draw.text((x * self.px, y * self.px), text, colour or self.colour, face, "ls")
        return x + face.getlength(text) / self.px

    def rule(self, left, right, y):
        step = 2 * self.dash_mm or right - left
        for x in np.arange(left, right, step):
            self.curve(
                np.array([x, x + (self.dash_mm or step)]) + 1j * y, self.colour, self.rule_px
            )

    def box(self, left, top, right, bottom, radius=0):
        corners = [each * self.px for each in (left, top, right, bottom)]
        self.draw.rounded_rectangle(corners, radius * self.px, None, self.colour, self.rule_px)

    def border(self):
        kind = self.pick(("none", "none", "plain", "double", "waves", "loops", "beads"))
        right, bottom = self.width - 2.5, self.height - 2.5
        if kind in ("plain", "double"):
            self.box(2.5, 2.5, right, bottom, self.pick((0, 3)))
        if kind == "double":
            self.box(1.5, 1.5, right + 1, bottom + 1)
        corners = np.array([2.5, right, right, 2.5]) + 1j * np.array([2.5, 2.5, bottom, bottom])
        pace = self.rng.uniform(1.2, 3)
        for start, end in zip(corners, np.roll(corners, -1), strict=True):
            along, heading = np.arange(0, abs(end - start), 0.15), (end - start) / abs(end - start)
            if kind in ("waves", "loops"):
                wave = 1j * np.sin(pace * along) if kind == "waves" else np.exp(1j * pace * along)
                self.curve(start + (along + 0.9 * wave) * heading, self.colour, self.rule_px)
            for bead in start + along[::18] * heading if kind == "beads" else ():
                self.curve(bead + 0.9 * 1j ** np.arange(5), self.colour, self.rule_px)

    def heading(self):
        kind, turn = self.pick(("none", "disc", "flower")), np.linspace(0, 2 * np.pi, 200)
        if kind == "disc":
            self.draw.circle((9.5 * self.px, 9 * self.px), 3.5 * self.px, self.colour)
        if kind == "flower":
            petals = (2.7 + 1.2 * np.cos(5 * turn)) * np.exp(1j * turn)
            self.curve(9.5 + 9j + petals, self.colour, 2 * self.rule_px)
        points = self.rng.uniform(10, 15)
        self.print(6 if kind == "none" else 16, 10, self.pick(BANKS), points, font=self.pick(FONTS))

    def lay(self, cover, x, y, colour):
        """Ink only takes light away, so whatever is under it shows."""
        tint = 255 - cover.clip(0, 1)[..., None] * (255 - np.array(colour, np.float32))
        left, top = int(x * self.px), int(y * self.px)
        box = (left, top, left + cover.shape[1], top + cover.shape[0])
        ink = Image.fromarray(tint.astype(np.uint8))
        self.page.paste(ImageChops.multiply(self.page.crop(box), ink), box)

    def fitted(self, cover, width, height):
        zoom = min(width / cover.shape[1], height / cover.shape[0]) * self.px
        return cv2.resize(cover, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)

    def fill(self, left, right, y, figures=False):
        """Words or figures, by hand, on the line at `y`."""
        x, end = left + self.rng.uniform(1, 4), left + (right - left) * self.rng.uniform(0.6, 1)
        height = self.rng.uniform(3.5, 5) if figures else self.rng.uniform(5, 8)
        while True:
            word = self._figure() if figures else words(int(self.rng.integers(12)))
            cover = self.fitted(word, right - left - 4, height * self.rng.uniform(0.85, 1.1))
            tall, wide = np.array(cover.shape) / self.px
            if x + wide > end and x > left + 4:
                return
            sunk = self.rng.uniform(-0.25, 0.05) if figures else self.rng.uniform(-0.05, 0.25)
            self.lay(cover, x, y - tall * (1 - sunk), self.pen)
            x += wide + self.rng.uniform(0.4, 1.5 if figures else 4)

    def _figure(self):
        canvas = Image.new("L", (70, 70))
        face = ImageFont.truetype(INTER[0], 50)
        ImageDraw.Draw(canvas).text((20, 5), str(self.rng.integers(10)), 255, face)
        y, x = np.indices((70, 70), np.float32)
        a, b = self.rng.uniform(0, 6, 2).tolist()
        bent = (x + 3 * np.sin(y / 9 + a) + (y - 35) / 5, y + 3 * np.sin(x / 9 + b))
        return cropped(cv2.remap(np.asarray(canvas), *bent, cv2.INTER_LINEAR) / 255)

    def field(self, label, left, right, y, figures=False, chance=0.9):
        start = self.print(left, y, label) + 1.5
        self.rule(start, right, y + 0.3)
        if self.rng.random() < chance and right - start > 10:
            self.fill(start, right, y, figures)

    def sign(self, cover, left, right, y, room, overrun=0.2):
        """On the line at `y`, with a stamp across it now and then."""
        corners = np.array([[left - 4, y - room - 3], [right + 4, y + 5]])
        self.region = Region(*(100 * corners / (self.width, self.height)).clip(0, 100).flat)
        share, along, sunk, stamp = self.rng.random(4)
        if stamp < 0.15:
            self._stamp(left + (right - left) * self.rng.uniform(0.2, 0.8), y - room / 2)
        if cover is not None:
            cover = self.fitted(cover, min(right - left, 62) * (0.7 + 0.28 * share), room)
            tall, wide = np.array(cover.shape) / self.px
            x, top = left + along * (right - left - wide), y - tall * (1.05 - sunk * overrun * 1.25)
            self.lay(cover, x, top, self.pen)

    def _stamp(self, x, y):
        """Always of another colour than the pen's, which a 1-bit scan then loses."""
        self.stamped, side = True, int(34 * self.px)
        face = Image.new("L", (side, side))
        draw, kind = ImageDraw.Draw(face), self.pick(("round", "oval", "oblong"))
        across, down = (0.33, 0.33) if kind == "round" else (0.44, 0.22)
        corners = side * (0.5 + np.array([-across, -down, across, down]))
        outline = draw.rectangle if kind == "oblong" else draw.ellipse
        outline(corners.tolist(), None, 255, round(0.45 * self.px))
        font = ImageFont.truetype(self.pick(FONTS), 3.2 * self.px)
        draw.text((side / 2, side / 2), "RECEIVED\nBranch 14", 255, font, "mm", align="center")
        face = face.rotate(self.rng.uniform(-25, 25), Image.Resampling.BICUBIC)
        pressure = cv2.resize(self.rng.uniform(0.6, 1, (6, 6)), (side, side))
        self.lay(np.asarray(face) / 255 * pressure, x - 17, y - 17, self.pick(STAMPS))

    def scanned(self):
        """Askew, soft and grainy: as a G4 fax, or a JPEG in colour or grey."""
        rng, dpi = self.rng, (self.dpi, self.dpi)
        self.grey = self.bilevel or rng.random() < 0.2
        pixels = np.asarray(self.page.convert("L") if self.grey else self.page)
        turn = cv2.getRotationMatrix2D(np.array(self.size) / 2, rng.normal(0, 1), 0.98)
        pixels = cv2.warpAffine(pixels, turn, self.size, borderValue=self.page.getpixel((0, 0)))
        pixels = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.3, 0.7))
        grain = rng.integers(0, 9, pixels.shape, np.uint8)
        pixels = cv2.subtract(pixels, grain)
        if not self.bilevel:
            return saved(
                Image.fromarray(pixels), "JPEG", quality=int(rng.integers(70, 93)), dpi=dpi
            )
        paper = (pixels > rng.uniform(145, 175)) & (rng.random(pixels.shape, np.float32) > 2e-4)
        return saved(Image.fromarray(paper), "TIFF", compression="group4", dpi=dpi)


def cheque(seed, signature):
    rng = np.random.default_rng([seed, 1])
    width, height = ((152, 70), (160, 76), (175, 80), (202, 92))[rng.integers(4)]
    design = Design(rng, width, height, 300)
    design.border()
    design.heading()
    design.print(6, 14.5, "14 Market Street, Eastleigh", 6.5)
    design.print(width - 24, 9, str(rng.integers(1000, 999999)))
    y, step = height * rng.uniform(0.33, 0.38), height * rng.uniform(0.1, 0.125)
    kind = design.pick(("memo", "three lines", "open", "date below"))
    design.field(design.pick(("Pay", "PAY TO", "Payez")), 6, 0.7 * width, y)
    design.field("", 5, width * (0.85 if kind == "memo" else 0.66), y + step)
    amount_y = y if kind in ("memo", "date below") else y + step
    design.box(0.76 * width, amount_y - 6.5, width - 7, amount_y + 1.5)
    design.print(0.73 * width, amount_y, "$", 12)
    design.fill(0.76 * width, width - 9, amount_y, figures=True)
    date_y = y + 1.3 * step if kind == "date below" else y - 10
    design.field("Date", 0.69 * width, width - 8, date_y, figures=True)
    line_y, left = height * rng.uniform(0.77, 0.81), width * rng.uniform(0.54, 0.62)
    if kind == "memo":
        design.field(design.pick(("For", "MEMO")), 6, 0.45 * width, line_y, chance=0.7)
    elif kind == "three lines":
        design.field("", 5, 0.5 * width, y + 2 * step, chance=0.5)
    if kind in ("memo", "three lines") or rng.random() < 0.3:
        design.rule(left, width - 7, line_y)
    design.print(left + rng.uniform(0, 20), line_y + 3.2, design.pick(SIGN_HERE), rng.uniform(5, 8))
    code = ":{}: {} {}".format(*rng.integers((10**8, 10**6, 1000), (10**9, 10**8, 9999)))
    design.print(rng.uniform(8, 35), height - 6, code, 12, (0, 0, 0), design.pick(FONTS))
    design.sign(signature, left, width - 7, line_y, line_y - y - 1.3 * step - rng.uniform(1, 4))
    return design


def card(seed, signature, joint_with=None):
    rng = np.random.default_rng([seed, 2])
    width, height = ((127, 76), (148, 105), (152, 102), (105, 74))[rng.integers(4)]
    design = Design(rng, width, height, 400 if width < 130 else 300)
    design.border()
    design.heading()
    design.print(6, 16, design.pick(("Specimen signature card", "ACCOUNT MANDATE")))
    y, by_hand = 17, rng.random() < 0.6
    for label, typed in (
        ("Name", "Maria Kowalska"),
        ("Account", "40127783"),
        ("Address", "2 Quay Road, Eastleigh"),
    )[: rng.integers(1, 3 if height < 100 else 4)]:
        y += rng.uniform(7.5, 10)
        if by_hand:
            design.field(label, 6, width * rng.uniform(0.6, 0.93), y, label == "Account")
        else:
            design.print(6, y, f"{label}: {typed}")
    line_y = min(y + rng.uniform(24, 36), height - 11)
    room = min(line_y - y - 8, 24)
    kind = design.pick(("line", "line", "box", "box", "open"))
    left = rng.uniform(7, 20)
    places = [(signature, left, left + width * rng.uniform(0.45, 0.55))]
    if joint_with is not None:
        places = [(signature, 7, width / 2 - 4), (joint_with, width / 2 + 4, width - 7)]
    elif rng.random() < 0.4:
        design.field("Date", places[0][2] + 6, width - 6, line_y, figures=True, chance=0.7)
    for cover, left, right in places:
        if kind == "line":
            design.rule(left, right, line_y)
        if kind == "box":
            design.box(left, line_y - room - 3, right, line_y, design.pick((0, 0, 2)))
        design.print(left, line_y + 4, design.pick(SIGN_HERE[:-1]))
        design.sign(cover, left + 1, right - 1, line_y, room, 0.2 if kind == "line" else 0.05)
    return design


def contract(seed, signature):
    rng = np.random.default_rng([seed, 3])
    design = Design(rng, 210, 297, 200)
    design.heading()
    design.field("Name", 20, 150, 30)
    design.field("Address", 20, 185, 40)
    for y in np.arange(52, rng.uniform(130, 230), 5.5):
        design.print(20, y, " ".join(rng.choice(TERMS.split(), 16)).capitalize())
    y += rng.uniform(26, 36)
    design.rule(20, 100, y)
    design.print(20, y + 4.5, design.pick(SIGN_HERE[:-1]))
    design.field("Date", 130, 180, y, figures=True)
    design.sign(signature, 21, 99, y, 20)
    return design
