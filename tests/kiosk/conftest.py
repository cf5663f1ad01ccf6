"""Hundreds of tests enrol the same samples and type the same PIN, on their way to something else.

The real enrolment check gives every answer, but only once for each input. PINs get a real, salted
Argon2 hash, at its lowest cost.
"""

import hashlib
import pickle
from functools import wraps

import pytest
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id

from kiosk.service.access import operators
from kiosk.service.signers import samples
from models.verification import enrolment


def _digest(ink):
    columns = {**ink.measured, "stroke": ink.stroke}
    content = {name: values.tobytes() for name, values in columns.items()}
    return hashlib.sha256(pickle.dumps([content, ink.true_size, ink.scanned])).digest()


def _once_for_each_set_of_inks(review):
    reviews = {}

    @wraps(review)
    def remembered(inks, verifier=None):
        key = (*map(_digest, inks), verifier)
        if key not in reviews:
            reviews[key] = pickle.dumps(review(inks, verifier))
        return pickle.loads(reviews[key])

    return remembered


class _CheapArgon2id:
    verify_phc_encoded = staticmethod(Argon2id.verify_phc_encoded)

    def __new__(cls, **costs):
        return Argon2id(**costs | {"iterations": 1, "memory_cost": 8})


@pytest.fixture(scope="session", autouse=True)
def _quick_enrolments_and_pins():
    review = _once_for_each_set_of_inks(enrolment.review_enrolment)
    with pytest.MonkeyPatch.context() as patch:
        for module in (enrolment, samples):
            patch.setattr(module, "review_enrolment", review)
        patch.setattr(operators, "Argon2id", _CheapArgon2id)
        yield
