"""What the scans say: how fresh and complete the catalogue is, and how long it was watched."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

HOUR, DAY = 3600, 86400


@dataclass
class Scan:
    """One pass over one root, whose URI ends in a slash. Times are seconds since 1970."""

    number: int
    root: str
    started: float
    ended: float  # so far, while it is not finished
    finished: bool = False
    imported: bool = False  # from FITS XML: nobody looked at the files
    profile: str = "default"
    tools: dict[str, str] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)
    mounts: list[str] = field(default_factory=list)  # folders that were other file systems


def outermost(roots: Iterable[str]) -> list[str]:
    """Those of `roots` that lie in no other."""
    kept: list[str] = []
    for root in sorted(set(roots)):
        if not (kept and root.startswith(kept[-1])):
            kept.append(root)
    return kept


def touching(scans: Iterable[Scan], folder: str) -> list[Scan]:
    """The scans that went over some or all of `folder`."""
    return [scan for scan in scans if scan.root.startswith(folder) or folder.startswith(scan.root)]


def watched(scans: Iterable[Scan]) -> list[str]:
    """The roots that have a baseline, so that a new file under one is an arrival."""
    return outermost(scan.root for scan in scans if scan.finished and not scan.imported)


def is_complete(scans: Sequence[Scan]) -> bool:
    """Whether every scan finished, or was made good by a later one."""
    return all(
        scan.finished
        or any(
            later.finished and later.imported <= scan.imported and scan.root.startswith(later.root)
            for later in scans[index:]
        )
        for index, scan in enumerate(scans)
    )


def days_observed(scans: Sequence[Scan], since: int) -> dict[str, float] | None:
    """For each root, the days over which the changes found after `since` came about.

    None unless every root has been watched for an hour. A change is dated by the scan that found
    it, so the period starts at the last scan before the window: scans 90 days apart then give the
    same rate as daily ones.
    """
    days = {}
    scans = [scan for scan in scans if not scan.imported]
    for root in outermost(scan.root for scan in scans):
        looks = touching(scans, root)
        whole = [scan.ended for scan in looks if scan.finished and scan.root == root]
        latest = max((scan.ended for scan in looks), default=0)
        if not whole or latest - whole[0] < HOUR:
            return None
        start = max((ended for ended in whole if int(ended) <= since), default=whole[0])
        days[root] = max(latest - start, HOUR) / DAY
    return days or None
