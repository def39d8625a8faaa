"""tf-idf, as scikit-learn's `TfidfVectorizer(sublinear_tf=True)` weighs it."""

from typing import Any

import numpy as np

UNIT = 2.0**-20  # squared weights are summed in whole units, so their order does not matter


def tf(count: Any) -> Any:
    return 1 + np.log(count, dtype=np.float64)


def idf(having: Any, documents: int) -> Any:
    return 1 + np.log((1 + documents) / (1 + having))
