"""Inspects and draws the PDF in that file through its worker, and prints what came of it."""

import json
import sys
from pathlib import Path

from kiosk.pdf.document import Document

with Path(sys.argv[1]).open("rb") as file, Document(file) as document:
    pages, picture = document.inspect().pages, document.render(1, 2.0)
print(json.dumps({"pages": len(pages), "dark pixels": sum(red < 128 for red in picture.rgb[::3])}))
