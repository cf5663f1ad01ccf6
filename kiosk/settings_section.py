"""What every section of the settings file is made from."""

from msgspec import Struct


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    """A misspelt name is an error, so that nobody believes in a setting that does nothing."""
