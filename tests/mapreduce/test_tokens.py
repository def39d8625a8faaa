from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mapreduce.text import columns
from mapreduce.text.tokens import terms

PIECES = [
    "a",
    "É",
    "é",
    "ß",
    "Zebra",
    "longerthan8",
    "x" * 40,
    " ",
    "-",
    "\0",
    "—",
    "東",
    "京",
    "\u0301",
    "한",
]
TEXTS = st.lists(
    st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8")).map("".join),
    min_size=1,
    max_size=5,
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Café CAFÉ cafe\u0301 Ｃａｆｅ", "cafe cafe cafe cafe"),
        ("Straße STRASSE Łódź Øre İstanbul ﬁn", "strasse strasse lodz ore istanbul fin"),
        ("ΟΔΌΣ οδός Ёлка", "οδοσ οδοσ елка"),
        ("don’t snake_case co\xadop Acme™ 3.14", "don t snake case coop acme 3 14"),
        ("हिन्दी भाषा", "हिन्दी भाषा"),
        ("كَتَبَ שָׁלוֹם", "كتب שלום"),
        ("東京タワー x", "東 京 タ ワ ー 東京 京タ タワ ワー x"),
        ("ｶﾞｽ", "ガ ス ガス"),
        ("a " + "b" * 65, "a"),
    ],
)
def test_terms(text, expected):
    assert terms(text) == expected.split()


@given(TEXTS)
def test_tokenising_in_bulk_gives_the_same_terms(texts):
    found, codes, owners = columns.tokenise([text.encode() for text in texts])
    spelt = found.to_pylist()
    assert Counter(
        (owner, spelt[code]) for code, owner in zip(codes, owners, strict=True)
    ) == Counter((place, term) for place, text in enumerate(texts) for term in terms(text))


@given(
    TEXTS, st.sets(st.sampled_from(["a", "e", "longerth", "xxxxxxxx", "東", "東京"])).map(sorted)
)
def test_each_term_goes_to_the_reducer_of_its_range(texts, bounds):
    found = columns.tokenise([text.encode() for text in texts])[0]
    ranged, places, shares = columns.by_range(found, bounds)
    assert [ranged[place] for place in places] == list(found)
    assert [owner for owner, share in shares for _ in ranged[share]] == [
        sum(bound <= term for bound in bounds) for term in ranged.to_pylist()
    ]
