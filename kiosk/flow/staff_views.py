"""What staff see, once they have given their PIN."""

from dataclasses import replace

from kiosk.flow import wording
from kiosk.flow.customer_views import (
    BACK,
    CANCEL,
    CONTINUE,
    Composer,
    Content,
    Surroundings,
    ask,
    main_button,
    refusal,
)
from kiosk.flow.session import Session
from kiosk.flow.states import Event, State
from kiosk.flow.view import Analysis, Button, Comparison, Icon, Menu, Notice, Tone
from kiosk.flow.visit_jobs import present
from kiosk.locale.phrases import Words, _
from kiosk.service.visits.review import Case
from kiosk.service.visits.visit import Outcome, Visit, VisitKind

# The log keeps the English, so that an auditor finds one wording on every terminal.
_PROOFS = (_("Identity card"), _("Passport or driving licence"), _("Known to staff"))
_SUSPENDED = _("This signer is suspended")


def _turn_screen(session: Session, around: Surroundings) -> Content:
    text = _("What comes next is for staff only.")
    return Content(Notice(Icon.HIDE, Tone.BRAND, _("Turn the screen away"), text), (BACK, CONTINUE))


def _menu(session: Session, around: Surroundings) -> Content:
    refers = session.desk.refers_in_all
    choices = (
        Button(Event.VISIT, _("Start a visit")),
        Button(Event.ENROL, _("Enrol a customer")),
        Button(Event.FIND, _("Find a signer")),
        Button(Event.DECIDE, _("Waiting for you: {count}", count=refers), enabled=refers > 0),
    )
    sign_out = Button(Event.CANCEL, _("Sign out"))
    menu = Menu(_("What would you like to do?"), choices)
    return Content(menu, (sign_out,), warnings=_withdrawal_warnings(session))


def _withdrawal_warnings(session: Session) -> tuple[Words, ...]:
    return tuple(wording.WITHDRAWAL_WARNINGS[code] for code in session.desk.warnings)


def _refers(session: Session, around: Surroundings) -> Content:
    newest = session.desk.refers
    choices = tuple(Button(Event.CHOOSE, _summary(visit), value=visit.id) for visit in newest)
    return Content(Menu(_("Waiting for you, newest first"), choices), (BACK,))


def _summary(visit: Visit) -> str:
    return " · ".join(filter(None, (wording.amount(visit), visit.signer, visit.signer_name)))


def _decisions(case: Case) -> tuple[Button, ...]:
    may_unlock = case.visit.hold is Outcome.LOCKED and case.visit.tries_left
    approve = Event.APPROVE_SUSPENDED if case.suspension else Event.APPROVE
    return (
        BACK,
        *([Button(Event.UNLOCK, _("Unlock"))] if may_unlock else []),
        Button(Event.REFUSE, _("Refuse"), Tone.BAD),
        Button(approve, _("Approve"), Tone.GOOD),
    )


def _warnings(case: Case) -> tuple[Words, ...]:
    if case.suspension:
        return (_SUSPENDED,)
    return (
        (_("Approving does not enrol them"),) if case.visit.request.kind is VisitKind.ENROL else ()
    )


def _review(session: Session, around: Surroundings) -> Content:
    case, evidence = present(session.desk.case), session.desk.evidence
    visit, decisions, warnings = case.visit, _decisions(case), _warnings(case)
    if session.was_mixed:
        warnings = (wording.MIXED, *warnings)
    if evidence is None:
        why = wording.OUTCOMES[visit.hold or Outcome.ENROLMENT_FAILED]
        return Content(replace(why, text=_summary(visit)), decisions, None, warnings)
    reason = wording.REASONS[present(visit.deciding_try).reason]
    body = Comparison(_summary(visit), reason, evidence.attempt, evidence.references, _("On file"))
    if signature := case.signature:
        day = wording.day(signature.enrolled_utc)
        body = replace(
            body,
            references_label=_("On file: {label}", label=signature.label),
            origin=_("Enrolled {day} by {operator}", day=day, operator=signature.enrolled_by),
        )
    return Content(body, decisions, Button(Event.SWITCH, _("Scores")), warnings)


def _analysis(session: Session, around: Surroundings) -> Content:
    case, evidence = present(session.desk.case), present(session.desk.evidence)
    visit, attempt = case.visit, present(case.visit.deciding_try)
    body = Analysis(
        _summary(visit), evidence.picture, evidence.blobs, attempt.score, attempt.experts
    )
    return Content(body, _decisions(case), Button(Event.SWITCH, _("Signatures")))


def _confirm_suspended(session: Session, around: Surroundings) -> Content:
    suspension = present(present(session.desk.case).suspension)
    text: Words = ""
    if suspension.utc:
        text = _(
            "By {operator} on {day}. {reason}",
            operator=suspension.by,
            day=wording.day(suspension.utc),
            reason=suspension.reason,
        )
    approve = Button(Event.APPROVE, _("Approve anyway"), Tone.BAD)
    return Content(Notice(Icon.STOP, Tone.BAD, _SUSPENDED, text), (BACK, approve))


def _ask_proof(session: Session, around: Surroundings) -> Content:
    proofs = (Button(Event.CHOOSE, proof, value=proof.english) for proof in _PROOFS)
    choices = (*proofs, Button(Event.SKIP, _("Something else")))
    return Content(Menu(_("How do you know who this is?"), choices), (BACK,))


def _other_proof(session: Session, around: Surroundings) -> Content:
    return ask(_("Your reason to approve"), session, BACK, keys="abc")


def _find(session: Session, around: Surroundings) -> Content:
    return ask(_("The customer's ID"), session, BACK)


def _signer(session: Session, around: Surroundings) -> Content:
    standing = present(session.desk.standing)
    signer = standing.signer
    counts = {"signatures": len(standing.valid_signatures), "failures": signer.lockout.failures}
    facts = {
        "active": _("Active. Signatures: {signatures}. Failed tries: {failures}.", **counts),
        "locked": _("Locked. Signatures: {signatures}. Failed tries: {failures}.", **counts),
        "suspended": _("Suspended. Signatures: {signatures}. Failed tries: {failures}.", **counts),
    }[standing.state]
    choices = (
        Button(Event.UNLOCK, _("Unlock"), enabled=signer.lockout.failures > 0),
        Button(Event.RESUME, _("Resume"))
        if signer.suspended
        else Button(Event.SUSPEND, _("Suspend")),
        Button(Event.ERASE, _("Erase"), Tone.BAD),
    )
    menu = Menu(_id_and_name(session), choices, facts)
    return Content(menu, (BACK,), warnings=_withdrawal_warnings(session))


def _id_and_name(session: Session) -> str:
    signer = present(session.desk.standing).signer
    return " · ".join(filter(None, (signer.id, signer.name)))


def _confirm_erase(session: Session, around: Surroundings) -> Content:
    title = _("Erase {signer}?", signer=_id_and_name(session))
    text = _("Their name, signatures and visits will be gone for good.")
    buttons = (BACK, Button(Event.ERASE, _("Erase"), Tone.BAD))
    return Content(Notice(Icon.BIN, Tone.BAD, title, text), buttons)


def _erased(session: Session, around: Surroundings) -> Content:
    notice = Notice(Icon.BIN, Tone.PLAIN, _("Erased"))
    go_on = main_button(_("Continue"), Event.CANCEL)
    return Content(notice, (go_on,), warnings=_withdrawal_warnings(session))


def _enrol_id(session: Session, around: Surroundings) -> Content:
    if session.id_from_till:
        notice = Notice(Icon.PERSON, Tone.BRAND, _("Enrol {signer}?", signer=session.id_from_till))
        return Content(notice, (CANCEL, CONTINUE))
    return ask(_("The ID to enrol"), session)


def _enrol_name(session: Session, around: Surroundings) -> Content:
    content = ask(_("Their name (optional)"), session, keys="abc")
    return replace(content, buttons=(CANCEL, CONTINUE))


def _enrol_exists(session: Session, around: Surroundings) -> Content:
    title = _("{signer} is already enrolled", signer=_id_and_name(session))
    choices = (
        Button(Event.ADD, _("Add another signature")),
        Button(Event.REPLACE, _("Replace their signatures"), Tone.BAD),
    )
    return Content(Menu(title, choices, _("Check their identity first.")), (CANCEL,))


def _enrol_label(session: Session, around: Surroundings) -> Content:
    return ask(_("A label, such as “initials”"), session, BACK, keys="abc")


def _hand_over(session: Session, around: Surroundings) -> Content:
    text = _("They will be asked for consent, and then for their signatures.")
    if session.samples:
        text = _("They will be asked for consent. The signatures just given will be used.")
    notice = Notice(Icon.PERSON, Tone.BRAND, _("Turn the screen to the customer"), text)
    return Content(notice, (CANCEL, CONTINUE))


def _staff_refused(session: Session, around: Surroundings) -> Content:
    return Content(refusal(session), (CONTINUE,))


STAFF_VIEWS: dict[State, Composer] = {
    State.TURN_SCREEN: _turn_screen,
    State.MENU: _menu,
    State.REFERS: _refers,
    State.REVIEW: _review,
    State.ANALYSIS: _analysis,
    State.CONFIRM_SUSPENDED: _confirm_suspended,
    State.ASK_PROOF: _ask_proof,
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
}
