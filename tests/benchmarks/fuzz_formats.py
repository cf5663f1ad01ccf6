"""Coverage-guided fuzzing of the signature file readers, with Atheris (`pip install atheris`).

    python -m tests.benchmarks.fuzz_formats FOLDER -max_total_time=300

FOLDER keeps the inputs between runs. An input's first byte picks its reader. A finding is any
warning, any exception but a refusal, or ink that does not come back whole from a writer.
"""

import sys
import warnings
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["models.formats", "models.ink"]):
    from models.formats.files import READERS, WRITERS
    from models.formats.reading import near_zero
    from models.ink.ink import UnusableInkError

from tests.models.formats.samples import samples

WRITTEN = [".csv", ".inkml", ".sdi", ".json", ".sigstring"]
READ = [*WRITTEN, ".txt", ".hwr"]
# Changing bytes at random seldom spells these.
WORDS = ["e14", "e-14", "e-320", "e308", "nan", "-0", "99999", "65536", "299999", "null", "\\x00"]


def try_input(data):
    if not data:
        return
    choice, reader = divmod(data[0], len(READ))
    try:
        ink = near_zero(READERS[READ[reader]](data[1:]))
    except UnusableInkError:
        return
    target = WRITTEN[choice % len(WRITTEN)]
    again = READERS[target](WRITERS[target](ink))
    assert len(again.strokes) == len(ink.strokes)
    assert again.down.sum() == ink.down.sum()


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for number, (extension, sample) in enumerate(samples()):
        for choice in range(len(WRITTEN)):
            first = bytes([choice * len(READ) + READ.index(extension)])
            (folder / f"sample-{number}-{choice}").write_bytes(first + sample)
    words = folder.with_suffix(".dict")
    words.write_text("".join(f'"{word}"\n' for word in WORDS))
    warnings.simplefilter("error")
    atheris.Setup([*sys.argv, f"-dict={words}", "-timeout=20", "-rss_limit_mb=1024"], try_input)
    atheris.Fuzz()
