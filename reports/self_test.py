"""The report of the self-test."""

from reports.page import Page, fill
from validation.self_test.run import FAULT_HEADER, RIGHT_HEADER, SelfTest


def page(result: SelfTest) -> Page:
    body = fill(
        "self_test.html", result=result, fault_header=FAULT_HEADER, right_header=RIGHT_HEADER
    )
    return Page("Can the checks fail? Planted faults and right runs", body)
