"""Schemathesis against the OpenAPI document, on a server of the test's own."""

import subprocess
import sys

from tests.kiosk.records_support import REFER

CONFIG = """
[generation]
database = "none"

[checks.positive_data_acceptance]
# The service also refuses blank ids and control characters, which the document leaves unsaid.
expected-statuses = ["2xx", "401", "403", "404", "409", "410", "422", "429"]

[checks.negative_data_rejection]
# A field that is far too long makes the whole body too large.
expected-statuses = ["400", "401", "403", "404", "405", "409", "413", "415", "422", "429", "5xx"]
"""
# Generated clients name their types after these, so renaming one of our classes would break them.
SCHEMAS = """
Approval Cancellation Cause Desk EnrolMode Finding Found NamedSigner NewEnrolment NewRequest
OtherRecords Outcome PadStatus Problem QueueStatus Reason Refusal Search Seen Session SignIn
SignatureOrigin SignatureRequest SignatureRequests SignerChange SignerRecord StaffVisit Stage
StoreStatus Suspension TerminalStatus Verdict VisitKind VisitReview
"""


def schemathesis(counter, caller, folder, *selection, config=""):
    (folder / "schemathesis.toml").write_text(CONFIG + config)
    secrets = ("Authorization", "Staff-Session")
    done = subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{counter.url}/openapi.json"),
            *("--checks=all", "--seed=1", "--max-examples=10", "--workers=1", "--no-color"),
            # It cannot make a PDF or ink. test_documents.py and test_serve.py send those.
            # Reports and dispute pages take too long to make by the dozen: see test_records.py.
            "--exclude-path-regex=/documents$|^/v1/(enrolments|verifications)$|/report|/dispute",
            *(
                f"--header={name}: {caller.headers[name]}"
                for name in secrets
                if name in caller.headers
            ),
            *selection,
        ],
        env={"NO_PROXY": "*"},
        cwd=folder,
        capture_output=True,
        text=True,
    )
    print(done.stdout)
    assert done.returncode == 0, done.stderr


def test_every_schema_keeps_its_name(counter):
    schemas = counter.till.get("/openapi.json").json()["components"]["schemas"]
    assert set(SCHEMAS.split()) <= schemas.keys()


def test_a_tills_operations_match_the_document(counter, tmp_path):
    schemathesis(counter, counter.till, tmp_path, "--exclude-tag=staff")
    assert any(visit.request.till for visit in counter.service.visits.latest())


def test_staffs_operations_match_the_document(counter, tmp_path):
    staff = counter.staff()
    selection = "--include-tag=staff", "--exclude-operation-id=sign_out"
    referred = counter.desk.once(REFER)
    known = f'[parameters]\n"path.id" = "{referred.id}"'
    schemathesis(counter, staff, tmp_path, *selection, config=known)
    assert staff.get("/v1/staff/desk").status_code == 200
