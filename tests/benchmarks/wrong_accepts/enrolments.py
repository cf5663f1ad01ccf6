"""The rows about enrolment: honest samples, several people's, and an imitation among them."""

from collections import defaultdict

from models.ink.ink import ALL_CHANNELS, Channels
from models.verification.decision import Verdict
from models.verification.enrolment import review_enrolment

FORGERIES_TRIED = 10
# How many samples each person gives.
MIXTURES = ((2, 2), (3, 3), (3, 2), (2, 1), (1, 1, 1))
AMONG_FIVE = (
    ("no imitation among five samples", 0, ALL_CHANNELS),
    ("one imitation among five samples", 1, ALL_CHANNELS),
    ("two imitations among five samples", 2, ALL_CHANNELS),
    ("no imitation, with no clock", 0, Channels.SHAPE),
    ("one imitation, with no clock", 1, Channels.SHAPE),
)


def measure(writers, verifier):
    rows = defaultdict(list)
    writers = [writer for writer in writers if len(writer.genuine) >= 7]
    for at, writer in enumerate(writers):
        judge, rng = verifier.leaving_out(writer.digest), writer.rng()
        for count in (5, 3):
            review = review_enrolment(writer.genuine[:count], judge)
            rows[f"honest enrolments of {count} refused"].append(not review.enough)
            rows[f"honest enrolments of {count} that lose a sample"].append(bool(review.dropped))

        people = [writers[(at + step) % len(writers)] for step in range(3)]
        for counts in (MIXTURES[at % len(MIXTURES)], MIXTURES[(at + 2) % len(MIXTURES)]):
            given = [(one, ink) for one, n in zip(people, counts) for ink in one.genuine[:n]]  # noqa: B905
            template = enrolled(judge, [ink for _, ink in given])
            later = [ink for one in people[: len(counts)] for ink in one.genuine[-2:]]
            row = rows["enrolments from two or more people that can accept"]
            row.append(any(is_accepted(judge, template, ink) for ink in later))

        forgeries = [writer.forgeries[i] for i in rng.permutation(len(writer.forgeries))]
        for name, imitations, channels in AMONG_FIVE if len(forgeries) > 2 else ():
            if channels is ALL_CHANNELS or not writer.genuine[0].scanned:
                samples = [*writer.genuine[: 5 - imitations], *forgeries[:imitations]]
                template = enrolled(judge, [ink.keeping(channels) for ink in samples])
                rows[f"skilled forgeries accepted after {name}"] += [
                    is_accepted(judge, template, ink.keeping(channels))
                    for ink in forgeries[max(imitations, 1) :][:FORGERIES_TRIED]
                ]
    return dict(rows)


def enrolled(verifier, samples):
    """The template of the samples that are kept, or None if the enrolment is refused."""
    review = review_enrolment(samples, verifier)
    return verifier.build_template([samples[at] for at in review.kept]) if review.enough else None


def is_accepted(verifier, template, ink):
    return template is not None and verifier.verify(template, ink).verdict is Verdict.ACCEPT
