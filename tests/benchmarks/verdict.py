"""CPU time of a verdict and of a template, on short and long synthetic signatures.

OPENBLAS_NUM_THREADS=1 python -m tests.benchmarks.verdict
"""

import time
from statistics import median

import numpy as np

from models.ink.ink import Ink
from models.synthetic.writer import Writer
from models.verification.decision import VerifierKind
from models.verification.identification import identify, signer_vector
from models.verification.verifier import Verifier


def signature(seed, attempt, words):
    """Several writers' signatures in a row stand in for one long one."""
    inks = [Writer(seed + 100 * word).genuine(attempt) for word in range(words)]
    starts_ms = np.cumsum([0] + [ink.time_ms[-1] + 200 for ink in inks])
    return Ink(
        np.concatenate([ink.x_mm + 90 * (word % 4) for word, ink in enumerate(inks)]),
        np.concatenate([ink.y_mm + 45 * (word // 4) for word, ink in enumerate(inks)]),
        np.concatenate([ink.stroke + 100 * word for word, ink in enumerate(inks)]),
        np.concatenate([ink.time_ms + starts_ms[word] for word, ink in enumerate(inks)]),
        np.concatenate([ink.pressure for ink in inks]),
    )


def timed_ms(work, *arguments):
    start = time.process_time()
    result = work(*arguments)
    return 1000 * (time.process_time() - start), result


def main():
    print("| Verifier | Signature | References | Verdict, ms | Ratio | Template, ms |")
    print("|---|---|---|---|---|---|")
    fused, papers, first_ms = Verifier(), Verifier(VerifierKind.PAPERS), None
    fused.warm_up()
    for verifier, words, count in ((fused, 1, 5), (fused, 1, 10), (fused, 10, 5), (papers, 1, 5)):
        verdicts, builds, seconds = [], [], []
        for seed in range(500, 508):
            inks = [signature(seed, attempt, words) for attempt in range(count + 8)]
            build_ms, template = timed_ms(verifier.build_template, inks[:5], inks[5:count])
            builds.append(build_ms)
            verdicts += [timed_ms(verifier.verify, template, ink)[0] for ink in inks[count:]]
            seconds.append(inks[0].time_ms[-1] / 1000)
        first_ms = first_ms or median(verdicts)
        print(
            f"| {verifier.kind} | {median(seconds):.0f} s | {count} | {median(verdicts):.1f} "
            f"| {median(verdicts) / first_ms:.1f} | {median(builds):.0f} |"
        )

    def references(seed):
        return [Writer(seed).genuine(attempt) for attempt in range(3)]

    signers, templates = range(10_000), {}
    vectors = np.array([signer_vector(references(seed)) for seed in signers])

    def template_of(seed):
        if seed not in templates:
            templates[seed] = fused.build_template(references(seed))
        return templates[seed]

    times, right = [], 0
    for seed in range(30):
        arguments = fused, Writer(seed).genuine(9, day=3), signers, vectors, template_of
        identify(*arguments)  # builds the shortlist's templates, which a store has cached
        spent_ms, found = timed_ms(identify, *arguments)
        times.append(spent_ms)
        right += found.candidates[0][0] == seed
    print(f"\nidentify among 10,000: {median(times):.0f} ms; ranked first {right} of 30")


if __name__ == "__main__":
    main()
