"""The steps of an enrolment."""

from dataclasses import replace

from kiosk.flow.jobs.job import REFUSALS, JobResult, refused, required
from kiosk.flow.jobs.visit_jobs import where_next
from kiosk.flow.session import ScreenSession, StaffSession
from kiosk.flow.states import FlowEvent
from kiosk.flow.views import wording
from kiosk.flow.worker import leave
from kiosk.locale.phrases import Words, _, translate
from kiosk.service.errors import BadValueError, EnrolmentFailedError, SignerExistsError
from kiosk.service.service import Service
from kiosk.service.signers.signer import Enrolment, EnrolMode
from kiosk.service.visits.visit import Outcome, Request, VisitKind
from models.ink.ink import UnusableInkError
from models.ink.usability import require_usable
from models.verification.references import SAMPLES_ASKED

# After this many, asking again is unkind, and the service decides on what there is.
_MOST_REPEATS = 3


def take_invitation(service: Service, session: ScreenSession) -> JobResult:
    """The operator has given their PIN on the staff page."""
    invitation = required(required(session.visit).invitation)
    session = replace(session, staff=invitation.by)
    return FlowEvent.NEEDS_CONSENT, _begin(service, session, invitation.enrolment)[1]


def note_id(service: Service, session: ScreenSession) -> JobResult:
    enrolment = Enrolment(session.id_from_till or session.typed).checked()
    if not service.signers.exists(enrolment.signer):
        return FlowEvent.OK, replace(session, enrolment=enrolment)
    standing = service.signers.get(enrolment.signer)
    enrolment = replace(enrolment, subject=standing.signer.subject)
    return FlowEvent.TAKEN, replace(
        session, enrolment=enrolment, desk=StaffSession(standing=standing)
    )


def note_name(service: Service, session: ScreenSession) -> JobResult:
    return _begin(service, session, replace(required(session.enrolment), name=session.typed))


def replace_signatures(service: Service, session: ScreenSession) -> JobResult:
    return _begin(service, session, replace(required(session.enrolment), mode=EnrolMode.REPLACE))


def add_signature(service: Service, session: ScreenSession) -> JobResult:
    enrolment = replace(required(session.enrolment), mode=EnrolMode.ADD, label=session.typed)
    try:
        return _begin(service, session, enrolment)
    except SignerExistsError:
        return FlowEvent.AGAIN, replace(session, problem=_("That label is already in use."))
    except BadValueError:
        return FlowEvent.AGAIN, replace(session, problem=_("They can hold no more signatures."))


def add_sample(service: Service, session: ScreenSession) -> JobResult:
    try:
        ink = required(session.capture).ink()
        require_usable(ink)
    except UnusableInkError as error:
        if session.repeats < _MOST_REPEATS:
            return _repeat(session, wording.why_unusable(error))
        return _finish(service, session)
    return go_on(service, replace(session, samples=(*session.samples, ink)))


def go_on(service: Service, session: ScreenSession) -> JobResult:
    """Asks for the next sample, or enrols. Samples that were kept through a refusal count."""
    if len(session.samples) < SAMPLES_ASKED:
        return FlowEvent.AGAIN, session
    from models.verification.enrolment import review_enrolment

    review = review_enrolment(session.samples)
    if review.groups and not session.was_mixed:
        # Nobody can tell which group is the customer's, so none is kept.
        return FlowEvent.MIXED, replace(session, samples=(), repeats=0, was_mixed=True)
    if review.dropped and not review.groups and session.repeats < _MOST_REPEATS:
        kept = replace(session, samples=tuple(session.samples[index] for index in review.kept))
        return _repeat(kept, _("A signature was unlike the others. Please sign as usual."))
    return _finish(service, session)


def give_up(service: Service, session: ScreenSession) -> JobResult:
    return where_next(replace(session, gave_up=True, samples=()))


def _begin(service: Service, session: ScreenSession, enrolment: Enrolment) -> JobResult:
    settings = service.settings
    consent = translate(settings.consent_text or wording.CONSENT, settings.screen.language)
    enrolment = replace(enrolment, consent=consent)
    service.signers.check_enrolment(enrolment)
    visit = session.visit
    if visit is None or visit.request.signer not in (None, enrolment.signer):
        visit = service.visits.open(Request(VisitKind.ENROL, enrolment.signer), claim=True)
        if session.visit:  # It was refused, and staff have chosen another id.
            leave(service, session.visit, Outcome.ENROLMENT_FAILED)
    return FlowEvent.OK, replace(session, visit=visit, enrolment=enrolment)


def _repeat(session: ScreenSession, why: Words) -> JobResult:
    return FlowEvent.AGAIN, replace(session, problem=why, repeats=session.repeats + 1)


def _finish(service: Service, session: ScreenSession) -> JobResult:
    enrolment, visit = required(session.enrolment), required(session.visit)
    try:
        done = service.signers.enrol(enrolment, session.samples, required(session.staff), visit.id)
    except EnrolmentFailedError as error:
        session = replace(session, was_mixed=bool(error.review.groups))
        return give_up(service, replace(session, visit=service.visits.get(visit.id)))
    except REFUSALS as error:  # Caught here, since only this session holds the last sample.
        return refused(service, session, error)
    return where_next(ScreenSession(visit=done.visit, too_simple=done.review.too_simple))
