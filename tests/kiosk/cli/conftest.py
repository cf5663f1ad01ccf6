from tests.kiosk.records_support import desk

__all__ = ["desk"]
