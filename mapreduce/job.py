"""What our jobs share: each line of input names a block, which the mapper reads for itself."""

import json
import pkgutil
from functools import cached_property
from typing import Any

from mrjob.job import MRJob
from mrjob.protocol import StandardJSONProtocol


class BlockJob(MRJob):  # type: ignore[misc]
    """Its settings come in a file, since a store's password must stay off command lines."""

    # Pinned: left alone, mrjob picks whichever JSON library each machine has.
    INPUT_PROTOCOL = INTERNAL_PROTOCOL = OUTPUT_PROTOCOL = StandardJSONProtocol

    def configure_args(self) -> None:
        super().configure_args()
        self.add_file_arg("--settings")

    @cached_property
    def settings(self) -> Any:
        with open(self.options.settings, encoding="utf-8") as file:
            return json.load(file)

    def function(self, setting: str) -> Any:
        """The function that a setting names as `module:name`."""
        return pkgutil.resolve_name(self.settings[setting])
