"""Plain versions of the engines: they read whole records and unwind their metadata arrays.

Each counts only the occurrence of fields, which is one of sadm's seven measures.
"""

import json
import sqlite3
from collections import Counter

import bson
from mrjob.job import MRJob

_SHARE = "SELECT body FROM documents WHERE rowid % ? = ?"
_UNWIND = """
    SELECT record ->> 'category', field.value ->> 'name', COUNT(*)
    FROM records, json_each(record, '$.metadata') AS field GROUP BY 1, 2
"""


def unwound(store, shares, share):
    for (body,) in sqlite3.connect(store).execute(_SHARE, (shares, share)):
        record = bson.decode(body)
        for field in record["metadata"]:
            yield record["category"], field["name"]


def loop(*share):
    """No engine at all: the least that reading whole records can cost in Python."""
    return Counter(unwound(*share))


def pipeline(store, *share):
    """`$unwind` and `$group`, in the database."""
    db = sqlite3.connect(store)
    db.create_function("as_json", 1, lambda body: json.dumps(bson.decode(body)))
    records = f"WITH records AS MATERIALIZED (SELECT as_json(body) AS record FROM ({_SHARE}))"
    return Counter({(c, name): n for c, name, n in db.execute(records + _UNWIND, share)})


class Job(MRJob):
    def mapper(self, _, line):
        return ((pair, 1) for pair in unwound(*json.loads(line)))

    def reducer(self, pair, counts):
        yield pair, sum(counts)

    combiner = reducer


if __name__ == "__main__":
    Job.run()
