"""Which files a task applies to, and which of those lack a result that still holds."""

import mimetypes
import os
from collections.abc import Callable, Iterator
from functools import cache

from fits_wrappers import formats
from fits_wrappers.source import extension_of
from pipelines.measures import Where
from sadm.catalogue import Catalogue
from sadm.content.results import Results
from sadm.content.task import Item, Task
from sadm.listing import Selection
from sadm.paths import from_uri, under

Accepts = Callable[[str, str, str], bool]  # of a MIME type, a category and a PUID

_FACTS = ("identified", "mime", "category", "puid", "bytes", "modified", "digest", "recipe")


class Survey:
    """The items in the order of their URIs. Once they have been read, the counts are complete."""

    def __init__(
        self,
        catalogue: Catalogue,
        task: Task,
        accepts: Accepts,
        selection: Selection | None = None,
        *,
        force: bool = False,
        retry: bool = False,
    ) -> None:
        self._catalogue, self._task, self._accepts = catalogue, task, cache(accepts)
        self._selection, self._force, self._retry = selection or Selection(), force, retry
        self.skipped = 0  # chosen, but not of a type that the task accepts
        self.orphans: list[str] = []  # results whose files are gone, or no longer accepted

    def __iter__(self) -> Iterator[Item]:
        self.skipped, self.orphans = 0, []
        scope, chosen = self._selection.scope, self._selection.keys(self._catalogue)
        results = Results(self._catalogue, self._task.name).rows(["version", "error"], scope)
        result = next(results, None)
        files = self._catalogue.rows(
            "records", [Where("kind", "eq", "file"), *under(scope)], _FACTS
        )
        for identified, mime, category, puid, size, modified, digest, recipe, uri in files:
            if not identified:
                mime = _declared(extension_of(os.path.basename(from_uri(uri))))
                category = formats.category(mime)
            wanted = chosen is None or uri in chosen
            if not self._accepts(mime, category, puid):
                self.skipped += wanted
                continue
            had, error = None, ""
            while result and result[-1] <= uri:
                if result[-1] == uri:
                    had, error, _ = result
                else:
                    self.orphans.append(result[-1])
                result = next(results, None)
            if wanted:
                version = self._task.version_for(mime, size, modified, digest, recipe)
                stale = had != version or self._force or (self._retry and bool(error))
                yield Item(uri, mime, size, modified, version, stale)
        self.orphans += [row[-1] for row in (result, *results) if row]


@cache
def _declared(extension: str) -> str:
    # Python's own table, and not the machine's, so that every machine says the same.
    known = mimetypes.MimeTypes().types_map[True].get(f".{extension}")
    return formats.promised(extension) or formats.canonical(known) or formats.UNKNOWN
