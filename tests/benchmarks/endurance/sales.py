"""What can happen in one sale, and which outcomes would then be right."""

import random
import time
from itertools import count

from drivers.emulators.simulated import SimulatedPad
from drivers.emulators.wacom import Wacom4Device
from kiosk.capture.playback import pen_movement
from kiosk.flow.states import FlowEvent, State
from kiosk.flow.transitions import RESULT_S
from kiosk.service.signers.enrolment_request import Enrolment
from models.synthetic.writer import Writer
from tests.benchmarks.endurance.shop import PATIENCE_S
from tests.kiosk.pdf.support import agreement, text_at
from tests.kiosk.records_support import DAY_S, STAFF

REFERENCES = 5
NOT_RECOGNISED = {"reject", "locked", "cancelled", None}  # The till cancels or leaves a refer.
JUDGED = {"accept", *NOT_RECOGNISED}


class Customer:
    def __init__(self, seed, service):
        self.id = f"customer-{seed}"
        writer, pad = Writer(seed), SimulatedPad(Wacom4Device())
        references = [writer.genuine(attempt) for attempt in range(REFERENCES)]
        service.signers.enrol(Enrolment(self.id, f"Customer {seed}"), references, STAFF)
        self._turns = count()
        self.just_accepted = None

        def packets(attempt):
            movement = pen_movement(writer.genuine(REFERENCES + attempt), pad.pad)
            return b"".join(data for _, data in pad.reports(movement))

        self._packets = packets

    def signature(self):
        return self._packets(next(self._turns))

    def in_haste(self):
        """Cut short by up to a third, so that some are neither accepted nor rejected."""
        packets = self.signature()
        return packets[: int(len(packets) * random.Random(packets).uniform(0.67, 0.95))]


class Sale:
    """`right` holds the outcomes that would be right, given what has been done so far."""

    def __init__(self, shop, rng, number, customer, other):
        self.shop, self.rng, self.customer, self.other = shop, rng, customer, other
        self.key = f"sale-{number}"
        self.body = {"signer": customer.id, "amount": f"{number}.50", "reference": self.key}
        self.body |= {"currency": "EUR", "unattended": rng.random() < 0.3}
        self.right = {"locked"}
        self.id = self.shown = None
        self.presses = 0
        self.signed_pdf = b""

    @property
    def path(self):
        return f"/v1/requests/{self.id}"

    def ask(self):
        answer = self.shop.till.call("/v1/requests", self.body, self.key)
        assert "id" in answer, answer
        assert self.id in (None, answer["id"]), "one key made two requests"
        self.id = answer["id"]
        return answer

    def cancel(self):
        self.right.add("cancelled")
        answer = self.shop.till.call(f"{self.path}/cancel", {})
        self.right &= {answer["outcome"]}

    def reach_paper(self):
        """False if the visit ends, or is held, before anyone can sign."""
        shop = self.shop
        if self.ask()["outcome"]:
            return False
        shop.wait(lambda status: status.visit_id == self.id or status.state is State.FAILSAFE)
        if shop.settle() is State.READ_REQUEST:
            shop.press(FlowEvent.NEXT)
        if shop.terminal.status.state is State.ASK_ID:
            shop.press(FlowEvent.TYPED, self.customer.id)
            shop.press(FlowEvent.NEXT)
        return shop.pass_time(3) is State.SIGN

    def reach_paper_in_turn(self, turn_id):
        shop = self.shop
        shop.wait(lambda status: status.visit_id == turn_id or status.state is State.FAILSAFE)
        until_s = time.monotonic() + PATIENCE_S
        if shop.pass_time(3) is State.WHOSE_TURN:
            shop.press(FlowEvent.NEXT)
        # "Sign" works only once their page has been drawn.
        while shop.settle() is State.READ_DOCUMENT:
            assert time.monotonic() < until_s, "the page is never shown"
            shop.press(FlowEvent.NEXT)
            time.sleep(0.02)
        return shop.pass_time(3) is State.SIGN

    def write(self, packets, right):
        self.right |= right
        self.presses += 1
        self.customer.just_accepted = None
        self.shop.send_from_pad(packets)

    def sign(self, signature, right):
        """Again and again, as long as the screen offers it. Gives the last one's packets."""
        while True:
            assert self.presses < 20, "the screen asks again for ever"
            self.write(packets := signature(), right)
            state = self.shop.press(FlowEvent.NEXT)
            if state is State.RETRY and self.rng.random() < 0.3:
                state = self.shop.press(FlowEvent.NEXT)
            if state is not State.SIGN:
                return packets

    def note_what_is_shown(self):
        if self.shop.settle() is State.RESULT and self.shop.terminal.status.visit_id == self.id:
            self.shown = self.shop.terminal.flow.session.visit.outcome

    def finish(self):
        """The customer leaves. Gives the till's last answer."""
        shop = self.shop
        self.note_what_is_shown()
        if shop.terminal.status.state not in (State.RESULT, State.IDLE):
            shop.pass_time(shop.service.settings.screen.timeout_s)
        answer = shop.till.call(f"{self.path}?wait=60&seen=waiting")
        if answer["status"] == "referred" and self.rng.random() < 0.9:
            self.cancel()
        elif answer["status"] == "referred":
            return answer  # Nobody ever decides it, so these pile up.
        return answer if answer["outcome"] else shop.till.call(f"{self.path}?wait=60")


def genuine(sale):
    if sale.reach_paper():
        packets = sale.sign(sale.customer.signature, JUDGED)
        sale.note_what_is_shown()
        if sale.shown == "accept":
            sale.customer.just_accepted = packets


def id_typed_after_a_long_text(sale):
    sale.body |= {"signer": None, "text": "The terms of this sale.\n" * 40}
    genuine(sale)


def another_writer(sale):
    if sale.reach_paper():
        sale.sign(sale.other.signature, NOT_RECOGNISED)


def close_call(sale):
    if sale.reach_paper():
        sale.sign(sale.customer.in_haste, JUDGED)


def replayed(sale):
    packets = sale.customer.just_accepted
    if sale.reach_paper():
        sale.sign(lambda: packets, {"reject"})


def captured(sale):
    sale.body |= {"signer": f"visitor-{sale.key}", "allow_capture": True}
    if sale.reach_paper():
        sale.sign(sale.other.signature, {"captured"})
        assert sale.shop.till.call(f"{sale.path}/signature.png").startswith(b"\x89PNG")


def unknown_signer(sale):
    sale.body["signer"], sale.right = f"visitor-{sale.key}", {"unknown-signer"}
    sale.ask()


def declined(sale):
    if sale.reach_paper():
        sale.write(sale.customer.signature(), {"declined"})
        sale.shop.press(FlowEvent.CANCEL)


def walked_away(sale):
    if sale.reach_paper():
        sale.write(sale.customer.signature(), {"expired"})


def cancelled_at_once(sale):
    sale.ask()
    sale.cancel()


def cancelled_before_done(sale):
    if sale.reach_paper():
        sale.write(sale.customer.signature(), set())
        sale.cancel()
        sale.shop.press(FlowEvent.NEXT)


def cancelled_with_done(sale):
    """Either may win, but the till and the customer must hear the same."""
    if sale.reach_paper():
        sale.write(sale.customer.signature(), JUDGED)
        sale.shop.press_and_go_on(FlowEvent.NEXT, sale.rng.uniform(0, 0.06))
        sale.cancel()


def repeated(sale):
    """The till loses its connection, and sends everything again. The customer taps twice."""
    till = sale.shop.till
    till.close()
    till.send("/v1/requests", sale.body, sale.key)
    till.close()
    if not sale.reach_paper():
        return
    other_body = till.call("/v1/requests", sale.body | {"amount": "0.01"}, sale.key)
    assert other_body["error"] == "key-reused"
    assert till.call("/v1/requests", sale.body, f"{sale.key}-b")["error"] == "busy"
    till.send(f"{sale.path}?wait=60")
    till.close()
    sale.write(sale.customer.signature(), JUDGED)
    sale.shop.press_and_go_on(FlowEvent.NEXT, 0)
    sale.shop.press(FlowEvent.NEXT)
    assert sale.ask()["tries"] <= 1, "one signature was judged twice"


def noise_on_the_line(sale):
    rng = sale.rng
    signer = rng.choice([sale.customer, sale.customer, sale.other])

    def noisy():
        packets = bytearray(signer.signature())
        for _ in range(rng.choice([1, 3, 30]) if sale.presses < 2 else 0):
            at, size = rng.randrange(len(packets)), rng.choice([1, 1, 1, 7, 300])
            packets[at : at + rng.choice([0, size])] = rng.randbytes(rng.choice([0, size, size]))
        return bytes(packets)

    def outlast_noise():
        """A pad that sends mostly junk counts as gone, until someone writes on it again."""
        if is_gone := sale.shop.settle() in (State.NO_PAD, State.SIGN_NO_PAD):
            sale.shop.send_from_pad(sale.other.signature())
            sale.shop.wait(lambda status: status.pad)
        return is_gone

    sale.shop.send_from_pad(rng.randbytes(500))
    outlast_noise()
    if sale.reach_paper():
        sale.sign(noisy, JUDGED if signer is sale.customer else NOT_RECOGNISED)
        if outlast_noise():
            sale.right.add("expired")


def unplugged_while_signing(sale):
    shop = sale.shop
    if not sale.reach_paper():
        return
    packets = sale.customer.signature()
    sale.write(packets[: int(len(packets) * sale.rng.uniform(0.5, 1))], set())
    with shop.unplugged():
        shop.press(FlowEvent.NEXT)
    assert shop.press(FlowEvent.NEXT) is State.SIGN
    assert sale.ask()["tries"] == 0, "part of a signature was judged"
    sale.sign(sale.customer.signature, JUDGED)


def unplugged_before(sale):
    with sale.shop.unplugged():
        assert sale.shop.till.call("/v1/requests", sale.body, sale.key)["error"] == "no-pad"
    genuine(sale)


def clock_jumps(sale):
    """In the middle of a visit, either way, by anything from a second to as far back as 1970."""
    reached, rng = sale.reach_paper(), sale.rng
    wrong_s = rng.choice([-1, 0, 1]) * (57 * 365 * DAY_S) ** rng.random()
    sale.shop.clock.go_wrong(wrong_s, synchronised=rng.random() < 0.3)
    if reached:
        sale.sign(sale.customer.signature, JUDGED)


def disk_full_at_done(sale):
    """A good signature that cannot be recorded is not accepted, then or later."""
    shop = sale.shop
    if sale.reach_paper():
        sale.write(sale.customer.signature(), set())
        shop.service.store.scrub(PATIENCE_S)  # or the write-ahead log would have room of its own
        shop.leave_room(0)
        raise AssertionError(
            f"with no room to write, the screen went to {shop.press(FlowEvent.NEXT)}"
        )


def two_signers(sale, places=({}, {})):
    people = sale.customer, sale.other
    del sale.body["signer"]
    sale.body["signers"] = [
        {"signer": one.id, **at} for one, at in zip(people, places, strict=True)
    ]
    for number, person in enumerate(people):
        if (answer := sale.ask())["outcome"]:
            return
        if number:
            if answer["signers"][0]["outcome"] != "accept":
                break
            sale.shop.pass_time(RESULT_S + 1)
        if not sale.reach_paper_in_turn(answer["signers"][number]["id"]):
            break
        sale.sign(person.signature, JUDGED)
    if not sale.ask()["outcome"]:
        sale.cancel()


def two_sign_a_document(sale):
    till, pdf = sale.shop.till, agreement(content=text_at(72, 700, sale.key))
    sale.body["document"] = till.call("/v1/documents", pdf)["id"]
    two_signers(sale, [{"places": [{"page": 1, "box_mm": [x, 60, 60, 25]}]} for x in (20, 100)])
    signed = till.call(f"{sale.path}/document.pdf")
    if sale.ask()["outcome"] == "accept":
        assert signed.startswith(pdf)
        assert b"/ByteRange" in signed, "it has no seal"
        sale.signed_pdf = signed
    else:
        assert signed["error"] == "no-document"


def is_possible(kind, sale):
    if kind is replayed:
        return sale.customer.just_accepted is not None
    return kind not in (disk_full_at_done, two_sign_a_document) or not sale.shop.disk_is_filling


WEIGHTS = {
    genuine: 49,
    id_typed_after_a_long_text: 4,
    another_writer: 6,
    close_call: 3,
    replayed: 1,
    captured: 3,
    unknown_signer: 3,
    declined: 3,
    walked_away: 3,
    cancelled_at_once: 3,
    cancelled_before_done: 3,
    cancelled_with_done: 4,
    repeated: 5,
    noise_on_the_line: 6,
    unplugged_while_signing: 0.7,
    unplugged_before: 0.3,
    clock_jumps: 3,
    disk_full_at_done: 0.5,
    two_signers: 2,
    two_sign_a_document: 0.7,
}
