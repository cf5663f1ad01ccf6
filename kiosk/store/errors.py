"""Why the store cannot be used. Nobody is accepted, and nothing is overwritten."""

from kiosk.errors import CannotRunError


class StoreError(CannotRunError):
    code = "store-failed"


class StoreMissingError(StoreError):
    code = "store-missing"


class StoreDamagedError(StoreError):
    code = "store-damaged"

    def __init__(self, cause: str) -> None:
        super().__init__(f"the store is damaged ({cause}); `sigkiosk restore` brings back a backup")


class StoreBusyError(StoreError):
    code = "store-busy"


class DiskFullError(StoreError):
    code = "disk-full"


class ReadOnlyError(StoreError):
    code = "read-only"


class WrongKeyError(StoreError):
    code = "wrong-key"
