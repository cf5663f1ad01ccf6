"""What a different pad costs: references as recorded, queries re-recorded by a simulated pad.

python -m tests.benchmarks.other_pads CORPUS
"""

import sys
from pathlib import Path

from models.corpora.corpus import load_corpus
from models.corpora.other_pads import OtherPad
from models.corpora.protocols import Protocol, Truth
from models.evaluation.summary import eer_estimate, outcomes
from models.evaluation.trials import Conditions, run_protocol
from models.parallel import in_parallel
from models.verification.verifier import Verifier

PADS = {
    "The same pad": None,
    "60 Hz, 2 ms of jitter": OtherPad(rate_hz=60, jitter_ms=2),
    "400 Hz, 1 ms of jitter": OtherPad(rate_hz=400, jitter_ms=1),
    "0.1 mm steps": OtherPad(resolution_mm=0.1),
    "0.25 mm steps": OtherPad(resolution_mm=0.25),
    "Square root of pressure": OtherPad(pressure_power=0.5),
    "Square of pressure, 128 levels": OtherPad(pressure_power=2, pressure_levels=128),
    "Tilted 10 degrees, moved 80 mm": OtherPad(tilt_degrees=10, shift_mm=80),
    "Tilted -10 degrees": OtherPad(tilt_degrees=-10),
}


def main():
    writers, verifier = load_corpus(Path(sys.argv[1])).writers, Verifier()
    print("| Queries | Skilled EER | Genuine accepted | Skilled accepted |\n|---|---|---|---|")
    for name, pad in PADS.items():
        tasks = [
            (verifier, Protocol.FIRST_5, Conditions(query_pad=pad), one, []) for one in writers
        ]
        trials = [trial for some in in_parallel(run_protocol, tasks, -1, name) for trial in some]
        accepted = outcomes(trials, verifier.preset).accepted
        rates = (
            eer_estimate(trials, Truth.SKILLED),
            accepted[Truth.GENUINE],
            accepted[Truth.SKILLED],
        )
        print(f"| {name} |", *(f"{rate.percent:.1f} |" for rate in rates), flush=True)


if __name__ == "__main__":
    main()
