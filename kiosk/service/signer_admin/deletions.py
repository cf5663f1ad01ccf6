"""Deletions ordered earlier or elsewhere, carried out once no legal hold is in the way."""

from kiosk.service import history, legal_holds
from kiosk.service.erasure import remember_erased
from kiosk.service.signer_admin import biometrics
from kiosk.service.signers.signer import Signer
from kiosk.service.visits.held import holds_keeping
from kiosk.service.visits.shared_records import note_groups_of
from kiosk.store.tables.subjects import SubjectKind
from kiosk.store.transaction import Transaction


def put_off_erasure(tx: Transaction, subject: str) -> None:
    """For a subject under a hold, whose tombstone is about to be logged.

    A signer is set aside: they cannot sign and their id is free, as at the terminal that erased.
    """
    remember_erased(tx, subject)
    legal_holds.set_erasures_put_off(tx, [*legal_holds.erasures_put_off(tx), subject])
    if tx.subjects.kind_of(subject) == SubjectKind.SIGNER:
        tx.subjects.label(subject, SubjectKind.SET_ASIDE)


def has_deletions_due(tx: Transaction) -> bool:
    if not biometrics.has_ever_looked(tx):
        return True
    put_off = *legal_holds.erasures_put_off(tx), *legal_holds.payloads_put_off(tx)
    return not all(holds_keeping(tx, one) for one in (*put_off, *biometrics.ink_to_delete(tx)))


def carry_out_deletions(tx: Transaction) -> None:
    """Call `clear_groups` after it, as after any erasure."""
    erasures, payloads = legal_holds.erasures_put_off(tx), legal_holds.payloads_put_off(tx)
    inks = biometrics.ink_to_delete(tx)
    free = {one for one in (*erasures, *payloads, *inks) if not holds_keeping(tx, one)}
    for subject in filter(tx.subjects.kind_of, sorted(free)):
        if subject in erasures:
            note_groups_of(tx, subject)
            tx.destroy(subject)
            continue
        if subject in inks:
            biometrics.delete_ink(tx, subject)
        if subject in payloads:
            tx.log.delete_payloads(payloads[subject])
            tx.scrub_after_commit()
            history.save(tx, history.replayed(tx, Signer, subject))
    legal_holds.set_erasures_put_off(tx, set(erasures) - free)
    legal_holds.set_payloads_put_off(tx, {k: v for k, v in payloads.items() if k not in free})
    biometrics.set_ink_to_delete(tx, [one for one in inks if one not in free])
