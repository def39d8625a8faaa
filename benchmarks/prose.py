"""Invented text with the statistics of prose: Zipf's law, a long tail, accents and punctuation."""

import numpy as np

VOCABULARY = 1_000_000
_LETTERS = (
    "e" * 12 + "t" * 9 + "a" * 8 + "oin" * 7 + "shr" * 6 + "dl" * 4 + "cumwfgyp" * 2 + "bvkjxqz"
)


def vocabulary(rng):
    lengths = (1.5 + 0.5 * np.log1p(np.arange(VOCABULARY)) + rng.gamma(2, 0.7, VOCABULARY)).astype(
        int
    )
    letters = "".join(rng.choice(list(_LETTERS), lengths.sum()))
    words = [letters[end - n : end] for end, n in zip(lengths.cumsum(), lengths, strict=True)]
    for place in rng.choice(VOCABULARY, VOCABULARY // 50):
        words[place] = words[place].replace("e", "é", 1)
    return np.array(words, dtype=object)


def draw(rng, words, count):
    """The word of rank r comes in proportion to r to the power of -1.15."""
    low, high = 2.0**-0.15, (len(words) + 2.0) ** -0.15
    return words[(rng.uniform(high, low, count) ** (-1 / 0.15) - 2).astype(int)]


def write(folder, documents, mean_bytes, seed=1):
    """Gives the vocabulary. The documents' sizes are log-normal."""
    rng = np.random.default_rng(seed)
    words = vocabulary(rng)
    sizes = rng.lognormal(0, 0.8, documents)
    for number, size in enumerate(sizes * mean_bytes / sizes.mean()):
        drawn = draw(rng, words, int(size / 5.7) + 1).tolist()
        lines = (" ".join(drawn[at : at + 14]).capitalize() for at in range(0, len(drawn), 14))
        path = folder / f"{number // 1000:03}" / f"{number:06}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(".\n".join(lines) + ".\n", encoding="utf-8")
    return words
