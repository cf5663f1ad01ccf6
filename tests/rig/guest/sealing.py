"""Has the first PDF signed and sealed on a throwaway store, and saves it as the second."""

import sys
import tempfile
from pathlib import Path

from kiosk.pdf.pages import AskedPlace
from kiosk.service.access.staff import Staff
from kiosk.service.service import Service
from kiosk.service.signers.enrolment_request import Enrolment
from kiosk.service.visits.groups import Party
from kiosk.service.visits.visit import Request
from models.synthetic.writer import Writer

given, signed = map(Path, sys.argv[1:])
*references, signature = map(Writer(3).genuine, range(6))
party = Party("ana", places=(AskedPlace(page=1, box_mm=(20, 160, 60, 25)),))
with (
    tempfile.TemporaryDirectory() as data,
    Service.open(Path(data), create=True, throwaway=True) as service,
):
    service.signers.enrol(Enrolment("ana"), references, Staff("Tess"))
    document = service.documents.add(given.read_bytes())
    whole = service.visits.open_group(Request(), [party], document=document.id)
    turn = service.screen.note_pages_shown(service.visits.progress(whole.id).current.id, [1])
    service.visits.submit(turn.id, signature)
    signed.write_bytes(b"".join(service.documents.signed(whole.id).chunks()))
