"""What a terminal's process loads, since each library costs it memory and time to start."""

import json
import shutil
import subprocess
import sys
from importlib.resources import files

from kiosk.settings import CALIBRATION_FILE

HEAVY = {"matplotlib", "pydantic", "scipy.linalg", "scipy.spatial", "skimage", "sklearn"}
A_VISIT = """
import json, sys
from pathlib import Path
from kiosk.service.signers.enrolment_request import Enrolment
from kiosk.service.service import Service
from kiosk.service.access.staff import Staff
from kiosk.service.visits.visit import Request
from models.synthetic.writer import Writer

def loaded():
    kernels = (
        getattr(each, "signatures", ())
        for name, module in list(sys.modules.items()) if name.startswith("models.")
        for each in vars(module).values() if type(each).__name__ == "CPUDispatcher"
    )
    return sorted({*sys.modules, *(str(each) for kernel in kernels for each in kernel)})

inks = [*map(Writer(1).genuine, range(6))]
with Service.open(Path(sys.argv[1]), create=True) as service:
    service.check_calibration()
    service.warm_up()
    if sys.argv[2] == "paper":
        from models.scans.reading import as_if_scanned
        inks[:5] = map(as_if_scanned, inks[:5])
    service.signers.enrol(Enrolment("ana"), inks[:5], Staff.at_command_line())
    service.signers.build_templates(service.signers.get("ana").signer.subject)
    service.signers.prepare("ana")
    before = loaded()
    assert service.visits.verify_once(Request(signer="ana"), inks[5]).tries
    print(json.dumps([before, loaded()]))
"""


def loaded_around_a_verdict(folder, references):
    printed = subprocess.check_output([sys.executable, "-c", A_VISIT, folder, references])
    return map(set, json.loads(printed))


def test_pens_need_no_heavy_library_and_a_verdict_loads_or_compiles_nothing(
    tmp_path, cached_kernels
):
    # An owner's calibration makes the verifier load sooner.
    shutil.copy(files("models") / "weights/calibration.json", tmp_path / CALIBRATION_FILE)
    before, after = loaded_around_a_verdict(tmp_path, "pen")
    assert "numba" in before
    assert not HEAVY & after
    assert not after - before


def test_all_that_a_card_needs_is_loaded_before_its_signer_signs(tmp_path):
    before, after = loaded_around_a_verdict(tmp_path, "paper")
    assert "scipy.spatial" in before
    assert not after - before
