"""Before an upgrade stops the kiosk: would this release take its settings and calibration?"""

import sys
from pathlib import Path

from kiosk.errors import KioskError
from kiosk.settings import load_settings


def check(data: Path) -> None:
    """It leaves the store closed, since opening would migrate it under the running release."""
    settings = load_settings(data)
    if calibration := settings.calibration_file(data):
        from models.verification.verifier import Verifier

        Verifier(settings.verification.verifier, settings.verification.preset, calibration)


if __name__ == "__main__":
    try:
        check(Path(sys.argv[1]))
    except (KioskError, ValueError) as error:
        sys.exit(f"Error: {error}")
