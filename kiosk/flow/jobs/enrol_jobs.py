"""The jobs of an enrolment: staff say whom to enrol, and the customer gives samples."""

from dataclasses import replace

from msgspec import structs

from kiosk.flow.jobs.job import REFUSALS, JobResult, refused
from kiosk.flow.jobs.visit_jobs import where_next
from kiosk.flow.session import ScreenSession, StaffLogin, StaffRecords, required
from kiosk.flow.states import FlowEvent
from kiosk.flow.views import wording
from kiosk.locale.phrases import _
from kiosk.service.errors import BadValueError, EnrolmentFailedError, SignerExistsError
from kiosk.service.service import Service
from kiosk.service.signer_admin.sampling import SamplingStep
from kiosk.service.signers.enrolment_request import Enrolment
from kiosk.service.signers.signer import EnrolMode
from models.ink.ink import UnusableInkError

_UNLIKE = _("A signature was unlike the others. Please sign as usual.")


def take_invitation(service: Service, session: ScreenSession) -> JobResult:
    """Begins an enrolment for which an operator has given their PIN on the staff page."""
    invitation = required(required(session.visit).invitation)
    session = replace(session, login=StaffLogin(staff=invitation.by))
    return FlowEvent.NEEDS_CONSENT, _begin(service, session, invitation.enrolment)[1]


def approve_and_begin(service: Service, session: ScreenSession) -> JobResult:
    """Approves the visit under review, and begins the enrolment that replaces what is on file."""
    seen, staff = required(session.records.case).visit, required(session.login.staff)
    _approved, visit = service.signers.approve_and_invite(
        seen.id, staff, session.input.choice, seen=seen.version
    )
    session = ScreenSession(visit, login=session.login)
    return _begin(service, session, required(visit.invitation).enrolment)


def note_id(service: Service, session: ScreenSession) -> JobResult:
    name = session.visit.request.name if session.visit else ""
    enrolment = Enrolment(session.id_from_till or session.input.typed, name).checked()
    if not service.signers.exists(enrolment.signer):
        if name:
            return FlowEvent.NEEDS_CONSENT, _begin(service, session, enrolment)[1]
        return FlowEvent.OK, session.with_enrolment(enrolment)
    standing = service.signers.get(enrolment.signer)
    session = session.with_enrolment(structs.replace(enrolment, subject=standing.signer.subject))
    return FlowEvent.TAKEN, replace(session, records=StaffRecords(standing=standing))


def note_name(service: Service, session: ScreenSession) -> JobResult:
    return _begin(service, session, structs.replace(_enrolment(session), name=session.input.typed))


def replace_signatures(service: Service, session: ScreenSession) -> JobResult:
    return _begin(service, session, structs.replace(_enrolment(session), mode=EnrolMode.REPLACE))


def add_signature(service: Service, session: ScreenSession) -> JobResult:
    enrolment = structs.replace(_enrolment(session), mode=EnrolMode.ADD, label=session.input.typed)
    try:
        return _begin(service, session, enrolment)
    except SignerExistsError:
        return FlowEvent.AGAIN, session.with_problem(_("That label is already in use."))
    except BadValueError:
        return FlowEvent.AGAIN, session.with_problem(_("They can hold no more signatures."))


def agree(service: Service, session: ScreenSession) -> JobResult:
    """Keeps the consent text in the language in which it was on the screen."""
    consent = session.consent_in(session.input.language)
    return go_on(
        service, session.with_enrolment(structs.replace(_enrolment(session), consent=consent))
    )


def add_sample(service: Service, session: ScreenSession) -> JobResult:
    samples = session.enrolling.samples
    try:
        samples = samples.with_sample(required(session.input.capture).ink())
    except UnusableInkError as error:
        step, samples = samples.after_unusable()
        if step is SamplingStep.ENROL:
            return _enrol(service, session)
        session = session.with_samples(samples)
        return FlowEvent.AGAIN, session.with_problem(wording.why_unusable(error))
    return go_on(service, session.with_samples(samples))


def go_on(service: Service, session: ScreenSession) -> JobResult:
    """Asks for the next sample, or enrols. Samples that were kept through a refusal count."""
    step, samples = session.enrolling.samples.next_step()
    session = session.with_samples(samples)
    match step:
        case SamplingStep.ENROL:
            return _enrol(service, session)
        case SamplingStep.START_AGAIN:
            return FlowEvent.MIXED, session
        case SamplingStep.OFFER_FULLER:
            return FlowEvent.WEAK, session
        case SamplingStep.REPEAT_UNLIKE:
            return FlowEvent.AGAIN, session.with_problem(_UNLIKE)
    return FlowEvent.AGAIN, session


def start_fuller(service: Service, session: ScreenSession) -> JobResult:
    samples = session.enrolling.samples.for_fuller()
    return FlowEvent.AGAIN, session.with_samples(samples)


def give_up(service: Service, session: ScreenSession) -> JobResult:
    samples = replace(session.enrolling.samples, inks=())
    enrolling = replace(session.enrolling, samples=samples, gave_up=True)
    return where_next(replace(session, enrolling=enrolling))


def _enrolment(session: ScreenSession) -> Enrolment:
    return required(session.enrolling.enrolment)


def _begin(service: Service, session: ScreenSession, enrolment: Enrolment) -> JobResult:
    settings = service.settings
    texts = {
        language: settings.consent_text_in(language) or wording.CONSENT
        for language in settings.screen.offered_languages
    }
    session = replace(session, enrolling=replace(session.enrolling, consent_texts=texts))
    enrolment = structs.replace(enrolment, consent=session.consent_in(settings.screen.language))
    visit = service.screen.open_enrolment(enrolment, session.visit, required(session.login.staff))
    return FlowEvent.ENROLMENT_BEGUN, replace(session.with_enrolment(enrolment), visit=visit)


def _enrol(service: Service, session: ScreenSession) -> JobResult:
    visit, staff = required(session.visit), required(session.login.staff)
    samples = session.enrolling.samples
    try:
        done = service.signers.enrol(
            _enrolment(session), samples.inks, staff, visit.id, review=samples.review
        )
    except EnrolmentFailedError as error:
        session = session.with_samples(replace(samples, was_mixed=bool(error.review.groups)))
        return give_up(service, replace(session, visit=service.visits.get(visit.id)))
    except REFUSALS as error:  # Caught here, since only this session holds the last sample.
        return refused(service, session, error)
    return where_next(ScreenSession(done.visit))
