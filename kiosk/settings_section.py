"""What every section of the settings file is made from."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationInfo


class Section(BaseModel):
    """A misspelt name is an error, so that nobody believes in a setting that does nothing."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


def _in_data_folder(path: Path, info: ValidationInfo) -> Path:
    return Path(info.context or "", path.expanduser())


# A relative path starts from the data folder, not from wherever the command was typed.
SettingsPath = Annotated[Path, AfterValidator(_in_data_folder)]
