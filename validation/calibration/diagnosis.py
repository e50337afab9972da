"""Why a run is in trouble, and where in the prior."""

from dataclasses import asdict

import numpy as np

from validation.calibration import regions, verdict
from validation.calibration.ledger import Ledger
from validation.calibration.quantities import Quantities
from validation.calibration.result import RankedQuantity, Region
from validation.core.findings import Finding

_CHAIN_TROUBLE = {"raised", "uneven", "many diverged", "many slow"}


@np.errstate(all="ignore")
def diagnose(
    quantities: Quantities,
    ledger: Ledger,
    judged: tuple[RankedQuantity, ...],
    findings: list[Finding],
    sampled: bool,
) -> tuple[list[Finding], tuple[Region, ...]]:
    """Further findings that explain these, and the regions among them."""
    subject, kinds, found = quantities.subject, {finding.kind for finding in findings}, []
    if "uniform" in kinds and not sampled and not verdict.responds(ledger):
        found.append(Finding("unresponsive"))

    places = regions.chain_regions(ledger, quantities.landmarks)
    if failed := [index for index, each in enumerate(judged) if each.reading]:
        # The user's own variables say more than a statistic of ours.
        own = [index for index in failed if judged[index].variable in subject.ranked]
        worst = max(own or failed, key=lambda index: judged[index].ecdf_error)
        places += regions.rank_region(ledger, quantities.landmarks, worst, judged[worst].label)
    found += [Finding("region", details=asdict(place)) for place in places]

    explained = kinds & {"prior reads data", "total size"}
    if sampled and {"miscalibrated", "own simulator"} <= kinds and not explained:
        found.append(Finding("sampler at fault"))
    if kinds & _CHAIN_TROUBLE:
        if blamed := subject.overflowing():
            found.insert(0, Finding("overflowing", details={"shares": blamed}))
        elif sampled and subject.has_real_data and not subject.given_data:
            found.append(Finding("try given data"))
    return found, tuple(places)
