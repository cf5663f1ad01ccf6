"""A state and a session become a view."""

from kiosk.flow.customer_views import CUSTOMER_VIEWS, Surroundings
from kiosk.flow.session import Session
from kiosk.flow.staff_views import STAFF_VIEWS
from kiosk.flow.states import STAFF_ONLY, State
from kiosk.flow.view import View
from kiosk.flow.visit_jobs import present


def compose(state: State, session: Session, around: Surroundings) -> View:
    for_staff = state in STAFF_ONLY
    content = (STAFF_VIEWS if for_staff else CUSTOMER_VIEWS)[state](session, around)
    return View(
        state,
        content.body,
        content.buttons,
        content.corner,
        merchant=session.visit.merchant if session.visit else "",
        operator=present(session.staff).name if for_staff else "",
        warnings=content.warnings,
    )
