"""Signers: the record, enrolment, matching their ink, and the calls on them."""
