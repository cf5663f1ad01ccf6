"""How large a picture file may be."""

MAX_PIXELS = 80_000_000
MAX_SIDE_PX = 30_000
MAX_PAGES = 10
# A larger picture is reduced to this, which still leaves a whole A4 page at 200 dpi.
WORKING_SIDE_PX = 2_400
TOO_LARGE = f"it is over {MAX_PIXELS // 10**6} megapixels, or {MAX_SIDE_PX:,} pixels on a side"
TOO_MANY_PAGES = f"it has over {MAX_PAGES} pages: save the signed one as a file of its own"


def is_too_large(width_px: int, height_px: int) -> bool:
    return width_px * height_px > MAX_PIXELS or max(width_px, height_px) > MAX_SIDE_PX
