"""Run a module on one file, in a worker."""

import json
import operator
from collections import Counter
from typing import Any

from sadm.content.file import File
from sadm.content.task import Answer, Function
from sadm.modules.loading import load


def make(name: str) -> Function:
    module = load(name)

    def run(file: File) -> Answer:
        counters: Counter[str] = Counter()

        def count(counter: str, amount: int = 1) -> None:
            counters[str(counter)] += operator.index(amount)

        file.may_read = module.needs != "metadata"
        made = module.process(file, count)
        # What is returned and not yielded is one result, unless it is a list of them.
        several = hasattr(made, "__next__") or isinstance(made, list)
        results = list(made or ()) if several or made is None else [made]
        return Answer(json.dumps([results, counters], default=_plain, allow_nan=False).encode())

    return run


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):  # numpy's arrays and numbers
        return value.tolist()
    raise TypeError(f"a result must fit in JSON, and {type(value).__name__} does not")
