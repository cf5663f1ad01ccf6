"""The process that makes one report for a running kiosk. `process.py` starts it."""

import io
import sys
from contextlib import closing

from kiosk.evidence.report.page import report_page
from kiosk.evidence.report.process import ReportForm, ReportOrder
from kiosk.evidence.report.table import write_visits
from kiosk.service.reports.making import make_report
from kiosk.store.clock import system_clock
from kiosk.store.codec import encode, parse
from kiosk.store.keys.master_key import KeyFile
from kiosk.store.store import Store


def main() -> None:
    order = parse(ReportOrder, sys.stdin.buffer.read())
    store = Store(order.database, KeyFile.of(order.database.parent), system_clock)
    store.masters = [order.master_key]
    with closing(store), io.TextIOWrapper(sys.stdout.buffer, "utf-8", newline="") as out:
        if order.form is ReportForm.CSV:
            write_visits(store, order.period, out)
        elif order.form is ReportForm.HTML:
            out.write(report_page(make_report(store, order.period), order.shop))
        else:
            out.write(encode(make_report(store, order.period)).decode())


if __name__ == "__main__":
    main()
