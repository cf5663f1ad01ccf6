"""The reason for a verdict, as staff read it in any of the terminal's languages."""

from kiosk.locale.phrases import _
from models.verification.decision import Reason

REASONS = {
    Reason.MATCH: _("The signature matches those on file."),
    Reason.CLOSE_CALL: _("It is like those on file, but not enough to be sure."),
    Reason.SHAPE_DIFFERS: _("Its shape differs from those on file."),
    Reason.MOTION_DIFFERS: _("The pen's speed, rhythm or pressure differs from those on file."),
    Reason.NO_TIMING: _("The shape matches, but with no pen timing it could be a copy."),
    Reason.FEW_REFERENCES: _("There are too few signatures on file to be sure."),
    Reason.PAPER_REFERENCES: _(
        "The shape matches, but only scans are on file, and a scan can be traced."
    ),
    Reason.UNUSABLE_REFERENCES: _(
        "A scan on file holds more than a signature. Enrol this signer again."
    ),
    Reason.UNCLEAR_SCAN: _(
        "The signature could not be picked out for sure, so it was not compared. See the original."
    ),
    Reason.UNCLEAR_REPEAT: _(
        "Too unclear to compare, and it repeats an earlier sheet or its stamp. Was it sent twice?"
    ),
    Reason.SIMPLE_MARK: _("The mark on file is too simple to prove who made it."),
    Reason.ADDED_SIGNATURE: _("It matches an added signature, which may be someone else's."),
    Reason.REMOTE_REFERENCES: _("It matches, but the signatures on file were sent from elsewhere."),
    Reason.REPLAY: _("This is a copy of an earlier signature, not a new one."),
}
