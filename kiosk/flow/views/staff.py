"""The view of each state that is for staff only, once they have given their PIN."""

from dataclasses import replace

from kiosk.flow.session import ScreenSession, required
from kiosk.flow.states import FlowEvent, State
from kiosk.flow.view import AnalysisBody, Button, ComparisonBody, Icon, MenuBody, NoticeBody, Tone
from kiosk.flow.views import wording
from kiosk.flow.views.customer import (
    BACK,
    CANCEL,
    CONTINUE,
    ContentBuilder,
    ViewContent,
    ViewContext,
    ask,
    main_button,
    refusal,
)
from kiosk.locale.phrases import Words, _, translate
from kiosk.service.access.roles import SupervisorCause
from kiosk.service.signers.standing import Suspension
from kiosk.service.visits.decisions import Case
from kiosk.service.visits.reasons import REASONS
from kiosk.service.visits.visit import NotLearned, Outcome, Visit, VisitKind
from models.verification.decision import Verdict

# The log keeps the English, so that an auditor finds one wording on every terminal.
_PROOFS = (_("Identity card"), _("Passport or driving licence"), _("Known to staff"))
_SUSPENDED = _("This signer is suspended")
_WITHDRAWN = _("They have withdrawn their biometrics")
_CAUSES = {
    SupervisorCause.AMOUNT: _("The amount is above a teller's limit"),
    SupervisorCause.UNKNOWN_AMOUNT: _("The value of this request is not known"),
    SupervisorCause.ATTORNEY: _("A teller named this attorney: check the mandate"),
    SupervisorCause.REJECTED: _("A signature was clearly rejected"),
    SupervisorCause.SUSPENDED: _SUSPENDED,
    SupervisorCause.LOCKED: _("Too many failed tries have locked them"),
    SupervisorCause.LEARN: _("This signature will be added to those on file."),
    SupervisorCause.CHANGE_SIGNATURE: _("This changes their signatures on file"),
    SupervisorCause.ERASE: _("Their name, signatures and visits will be gone for good."),
    SupervisorCause.RESUME: _("This ends their suspension"),
}


def _turn_screen(session: ScreenSession, context: ViewContext) -> ViewContent:
    text = _("What comes next is for staff only.")
    return ViewContent(
        NoticeBody(Icon.HIDE, Tone.BRAND, _("Turn the screen away"), text), (BACK, CONTINUE)
    )


def _menu(session: ScreenSession, context: ViewContext) -> ViewContent:
    refers = session.records.refers_in_all
    choices = (
        Button(FlowEvent.VISIT, _("Start a visit")),
        Button(FlowEvent.ENROL, _("Enrol a customer")),
        Button(FlowEvent.FIND, _("Find a signer")),
        Button(FlowEvent.DECIDE, _("Waiting for you: {count}", count=refers), enabled=refers > 0),
    )
    sign_out = Button(FlowEvent.CANCEL, _("Sign out"))
    check = Button(FlowEvent.CHECK_PAD, _("Check the pad"))
    menu = MenuBody(_("What would you like to do?"), choices)
    return ViewContent(menu, (sign_out, check), warnings=_withdrawal_warnings(session))


def _withdrawal_warnings(session: ScreenSession) -> tuple[Words, ...]:
    return tuple(wording.WITHDRAWAL_WARNINGS[code] for code in session.records.warnings)


def _refers(session: ScreenSession, context: ViewContext) -> ViewContent:
    newest = session.records.refers
    choices = tuple(
        Button(FlowEvent.CHOOSE, _summary(visit, context), value=visit.id) for visit in newest
    )
    return ViewContent(MenuBody(_("Waiting for you, newest first"), choices), (BACK,))


def _summary(visit: Visit, context: ViewContext) -> str:
    return " · ".join(
        filter(None, (wording.amount(visit, context.language), visit.signer, visit.signer_name))
    )


def _decisions(case: Case) -> tuple[Button, ...]:
    approve = FlowEvent.APPROVE_SUSPENDED if case.suspension else FlowEvent.APPROVE
    return (
        BACK,
        *([Button(FlowEvent.UNLOCK, _("Unlock"))] if case.visit.may_go_on_if_unlocked else []),
        Button(FlowEvent.REFUSE, _("Refuse"), Tone.BAD),
        *([Button(FlowEvent.ENROL, _("Approve and enrol"))] if case.may_enrol_now else []),
        Button(approve, _("Approve"), Tone.GOOD),
    )


def _warnings(case: Case) -> tuple[Words, ...]:
    if case.suspension:
        return (_SUSPENDED,)
    if case.visit.needs_confirming:
        return (_("Staff must confirm this request"),)
    return (
        (_("Approving does not enrol them"),) if case.visit.request.kind is VisitKind.ENROL else ()
    )


def _review(session: ScreenSession, context: ViewContext) -> ViewContent:
    case, images = required(session.records.case), session.records.images
    visit, decisions, warnings = case.visit, _decisions(case), _warnings(case)
    if session.enrolling.samples.was_mixed:
        warnings = (wording.MIXED, *warnings)
    if images is None:
        unjudged = Outcome.CAPTURED if visit.is_capture else Outcome.ENROLMENT_FAILED
        why = wording.OUTCOMES[visit.hold or unjudged]
        if visit.cannot_sign and not visit.hold:
            why = NoticeBody(Icon.PERSON, Tone.BRAND, _("They cannot sign: check who they are"))
        elif case.biometrics_withdrawn and visit.hold is Outcome.SUSPENDED:
            why = NoticeBody(Icon.PERSON, Tone.BRAND, _WITHDRAWN)
        return ViewContent(replace(why, text=_summary(visit, context)), decisions, None, warnings)
    reason = REASONS[required(visit.deciding_try).reason]
    body = ComparisonBody(
        _summary(visit, context), reason, images.attempt, images.references, _("On file")
    )
    if explained := session.records.explained:
        sentences = tuple(explained.sentences(context.language))
        body = replace(body, sentences=sentences, gauge=explained.gauge)
    if len(visit.tries) > 1:
        body = replace(body, sentences=(*body.sentences, _all_tries(visit, context)))
    if signature := case.signature:
        day = wording.day(signature.enrolled_utc)
        body = replace(
            body,
            references_label=_("On file: {label}", label=signature.label),
            origin=_("Enrolled {day} by {operator}", day=day, operator=signature.enrolled_by),
        )
    return ViewContent(body, decisions, Button(FlowEvent.SWITCH, _("Scores")), warnings)


def _all_tries(visit: Visit, context: ViewContext) -> str:
    rejected = sum(one.verdict is Verdict.REJECT for one in visit.tries)
    words = _(
        "This is try {number} of {count}. Rejected tries: {rejected}.",
        number=visit.tries.index(required(visit.deciding_try)) + 1,
        count=len(visit.tries),
        rejected=rejected,
    )
    return translate(words, context.language)


def _analysis(session: ScreenSession, context: ViewContext) -> ViewContent:
    case, images = required(session.records.case), required(session.records.images)
    visit, attempt = case.visit, required(case.visit.deciding_try)
    body = AnalysisBody(
        _summary(visit, context), images.picture, images.blobs, attempt.score, attempt.experts
    )
    return ViewContent(body, _decisions(case), Button(FlowEvent.SWITCH, _("Signatures")))


def _details_of(suspension: Suspension) -> Words:
    if not suspension.utc:
        return ""
    return _(
        "By {operator} on {day}. {reason}",
        operator=suspension.by,
        day=wording.day(suspension.utc),
        reason=suspension.reason,
    )


def _confirm_suspended(session: ScreenSession, context: ViewContext) -> ViewContent:
    text = _details_of(required(required(session.records.case).suspension))
    approve = Button(FlowEvent.APPROVE, _("Approve anyway"), Tone.BAD)
    return ViewContent(NoticeBody(Icon.STOP, Tone.BAD, _SUSPENDED, text), (BACK, approve))


def _proofs(*more: Button) -> MenuBody:
    proofs = (Button(FlowEvent.CHOOSE, proof, value=proof.english) for proof in _PROOFS)
    return MenuBody(_("How do you know who this is?"), (*proofs, *more))


def _ask_proof_to_enrol(session: ScreenSession, context: ViewContext) -> ViewContent:
    text = _("This approves the visit. New signatures then replace those on file.")
    return ViewContent(replace(_proofs(), text=text), (BACK,))


def _ask_proof(session: ScreenSession, context: ViewContext) -> ViewContent:
    menu, records = _proofs(Button(FlowEvent.SKIP, _("Something else"))), session.records
    if records.why_not_learn not in (None, NotLearned.REJECTED):
        return ViewContent(menu, (BACK,))
    if records.learn:
        text = _("This signature will be added to those on file.")
        change = Button(FlowEvent.DO_NOT_LEARN, _("Do not keep it"))
    else:
        text = _("This signature will not be added to those on file.")
        event = FlowEvent.LEARN_REJECTED if records.why_not_learn else FlowEvent.LEARN
        change = Button(event, _("Keep it"))
    return ViewContent(replace(menu, text=text), (BACK, change))


def _confirm_learn(session: ScreenSession, context: ViewContext) -> ViewContent:
    text = _("Only if you watched them sign, and this is how they usually do.")
    notice = NoticeBody(Icon.WARNING, Tone.CAUTION, _("Keep a rejected signature?"), text)
    return ViewContent(notice, (BACK, Button(FlowEvent.LEARN, _("Keep it"), Tone.BAD)))


def _other_proof(session: ScreenSession, context: ViewContext) -> ViewContent:
    return ask(_("Your reason to approve"), session, BACK, keys="abc")


def _find(session: ScreenSession, context: ViewContext) -> ViewContent:
    return ask(_("The customer's ID"), session, BACK)


def _signer(session: ScreenSession, context: ViewContext) -> ViewContent:
    standing = required(session.records.standing)
    signer = standing.signer
    counts = {"signatures": len(standing.valid_signatures), "failures": signer.lockout.failures}
    facts = {
        "active": _("Active. Signatures: {signatures}. Failed tries: {failures}.", **counts),
        "locked": _("Locked. Signatures: {signatures}. Failed tries: {failures}.", **counts),
        "suspended": _("Suspended. Signatures: {signatures}. Failed tries: {failures}.", **counts),
        "withdrawn": _WITHDRAWN,
    }[standing.state]
    choices = (
        Button(FlowEvent.UNLOCK, _("Unlock"), enabled=signer.lockout.failures > 0),
        Button(FlowEvent.RESUME, _("Resume"))
        if signer.suspended
        else Button(FlowEvent.SUSPEND, _("Suspend")),
        Button(FlowEvent.ERASE, _("Erase"), Tone.BAD, enabled=not standing.legal_holds),
    )
    menu = MenuBody(_id_and_name(session), choices, facts)
    warnings = _withdrawal_warnings(session)
    if standing.legal_holds:
        warnings = (wording.LEGAL_HOLD, *warnings)
    if standing.suspension and (details := _details_of(standing.suspension)):
        warnings = (details, *warnings)
    return ViewContent(menu, (BACK,), warnings=warnings)


def _id_and_name(session: ScreenSession) -> str:
    signer = required(session.records.standing).signer
    return " · ".join(filter(None, (signer.id, signer.name)))


def _confirm_erase(session: ScreenSession, context: ViewContext) -> ViewContent:
    title = _("Erase {signer}?", signer=_id_and_name(session))
    text = _("Their name, signatures and visits will be gone for good.")
    buttons = (BACK, Button(FlowEvent.ERASE, _("Erase"), Tone.BAD))
    return ViewContent(NoticeBody(Icon.BIN, Tone.BAD, title, text), buttons)


def _erased(session: ScreenSession, context: ViewContext) -> ViewContent:
    notice = NoticeBody(Icon.BIN, Tone.PLAIN, _("Erased"))
    go_on = main_button(_("Continue"), FlowEvent.CANCEL)
    return ViewContent(notice, (go_on,), warnings=_withdrawal_warnings(session))


def _enrol_id(session: ScreenSession, context: ViewContext) -> ViewContent:
    if session.id_from_till:
        title = _("Enrol {signer}?", signer=session.id_from_till)
        notice = NoticeBody(Icon.PERSON, Tone.BRAND, title, required(session.visit).request.name)
        return ViewContent(notice, (CANCEL, CONTINUE))
    return ask(_("The ID to enrol"), session)


def _enrol_name(session: ScreenSession, context: ViewContext) -> ViewContent:
    content = ask(_("Their name (optional)"), session, keys="abc")
    return replace(content, buttons=(CANCEL, CONTINUE))


def _enrol_exists(session: ScreenSession, context: ViewContext) -> ViewContent:
    title = _("{signer} is already enrolled", signer=_id_and_name(session))
    choices = (
        Button(FlowEvent.ADD, _("Add another signature")),
        Button(FlowEvent.REPLACE, _("Replace their signatures"), Tone.BAD),
    )
    return ViewContent(MenuBody(title, choices, _("Check their identity first.")), (CANCEL,))


def _enrol_label(session: ScreenSession, context: ViewContext) -> ViewContent:
    return ask(_("A label, such as “initials”"), session, BACK, keys="abc")


def _hand_over(session: ScreenSession, context: ViewContext) -> ViewContent:
    text = _("They will be asked for consent, and then for their signatures.")
    if session.enrolling.samples.inks:
        text = _("They will be asked for consent. The signatures just given will be used.")
    notice = NoticeBody(Icon.PERSON, Tone.BRAND, _("Turn the screen to the customer"), text)
    return ViewContent(notice, (CANCEL, CONTINUE))


def _needs_supervisor(session: ScreenSession, context: ViewContext) -> ViewContent:
    case, causes = session.records.case, required(session.records.waiting).causes
    whose = _summary(case.visit, context) if case else _id_and_name(session)
    notice = NoticeBody(Icon.LOCK, Tone.CAUTION, wording.NEEDS_SUPERVISOR, whose)
    warnings = tuple(_CAUSES[cause] for cause in causes if cause in _CAUSES)
    return ViewContent(notice, (BACK, CONTINUE), warnings=warnings)


def _ask_supervisor(session: ScreenSession, context: ViewContext) -> ViewContent:
    return ask(_("Supervisor: your name"), session, BACK, keys="abc")


def _ask_supervisor_pin(session: ScreenSession, context: ViewContext) -> ViewContent:
    hidden = session.with_typed("•" * len(session.input.typed))
    return ask(_("Supervisor: your PIN"), hidden, BACK, "PIN")


def _staff_refused(session: ScreenSession, context: ViewContext) -> ViewContent:
    return ViewContent(refusal(session), (CONTINUE,))


STAFF_VIEWS: dict[State, ContentBuilder] = {
    State.TURN_SCREEN: _turn_screen,
    State.MENU: _menu,
    State.REFERS: _refers,
    State.REVIEW: _review,
    State.ANALYSIS: _analysis,
    State.CONFIRM_SUSPENDED: _confirm_suspended,
    State.ASK_PROOF: _ask_proof,
    State.ASK_PROOF_TO_ENROL: _ask_proof_to_enrol,
    State.CONFIRM_LEARN: _confirm_learn,
    State.OTHER_PROOF: _other_proof,
    State.FIND: _find,
    State.SIGNER: _signer,
    State.CONFIRM_ERASE: _confirm_erase,
    State.ERASED: _erased,
    State.ENROL_ID: _enrol_id,
    State.ENROL_NAME: _enrol_name,
    State.ENROL_EXISTS: _enrol_exists,
    State.ENROL_LABEL: _enrol_label,
    State.HAND_OVER: _hand_over,
    State.STAFF_REFUSED: _staff_refused,
    State.NEEDS_SUPERVISOR: _needs_supervisor,
    State.ASK_SUPERVISOR: _ask_supervisor,
    State.ASK_SUPERVISOR_PIN: _ask_supervisor_pin,
}
