"""Which of the probe and the references were on paper."""

from enum import StrEnum


class Pairing(StrEnum):
    SCAN_TO_SCANS = "scan-to-scans"
    PAD_TO_SCANS = "pad-to-scans"
    SCAN_TO_PEN = "scan-to-pen"
