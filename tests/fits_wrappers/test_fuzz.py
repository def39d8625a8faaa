import random

import pytest

from fits_wrappers import structure
from fits_wrappers.tools import rtf, siegfried, text, wordperfect
from tests import mutations, samples
from tests.helpers import needs, needs_corpus

WORDPERFECT = b"\xffWPC" + bytes(12) + b"\xfb\xff\x02\0\0\0\0\0\0\0\x01\0\x30\0\0\0\x24\0\0\0"
SEEDS = {
    **{k: lambda k=k: samples.image(k, (24, 24)) for k in ("JPEG", "PNG", "GIF", "TIFF", "WEBP")},
    **{k: lambda k=k: samples.media(k, seconds=0.1) for k in ("wav", "aiff", "flac", "mp3", "wv")},
    **{k: lambda k=k: samples.media(k, video=True, seconds=0.1) for k in ("mp4", "mkv", "avi")},
    "ogg": lambda: samples.media("ogg", seconds=0.1),
    "pdf": samples.pdf,
    "rtf": lambda: rb"{\rtf1\ansicpg1252{\info{\title Zo\'eb \u233?}{\creatim\yr2021\mo6\dy5}}}",
    "wp": lambda: WORDPERFECT + b"x" * 26 + b"a\0b\0c\0",
    "csv": lambda: 'a;b\n1,5;"é\n"\n'.encode() * 9,
    "json": lambda: b'{"a": [1, 2.5, "\\u00e9"]}',
    "xml": lambda: b'<?xml version="1.0" encoding="UTF-8"?><!DOCTYPE a SYSTEM "a.dtd"><a b="c"/>',
}


@needs("ffmpeg")
@pytest.mark.parametrize("kind", SEEDS)
def test_our_own_readers_answer_for_any_bytes(source_of, kind):
    rng, seed = random.Random(kind), SEEDS[kind]()
    reader = {"rtf": rtf, "wp": wordperfect, "csv": text, "json": text, "xml": text}.get(kind)
    for _ in range(150 if reader is text else 1000):
        source = source_of(f"a.{kind}", mutations.mutate(seed, rng))
        spans = structure.survey(source.data, deep=True).payload
        assert all(0 <= start < end for start, end in spans)
        assert len(siegfried.abridge(source) or b"") <= source.size
        if reader:
            report = reader.read(source, "text/plain", "full")
            assert report.valid is not False or report.reason


@needs_corpus
@needs("exiftool")
def test_mutations_of_the_corpus_each_get_one_record(tmp_path):
    assert "crash" not in {kind for _, _, kind in mutations.survive(tmp_path, 200, seed=2)}
