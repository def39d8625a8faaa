"""`forget`: the explicit way to drop a root."""

from sadm.catalogue import Store, open_catalogue
from sadm.errors import SadmError
from sadm.paths import PathLike, folder_uri, shown, under


def forget(folder: PathLike, *, store: Store = None) -> int:
    """Drop the records and history of `folder`, which may be gone. Count the records."""
    root = folder_uri(folder)
    with open_catalogue(store) as catalogue, catalogue.writing():
        scans = [scan for scan in catalogue.scans() if scan.root.startswith(root)]
        count = catalogue.delete(under(root), scans)
        if not count and not scans:
            raise SadmError(f"{catalogue.name} holds nothing under {shown(folder)}")
        return count
