"""The user's command, in which `{}` stands for a file."""

import os
import re
from collections.abc import Sequence
from itertools import pairwise

from sadm.errors import UsageError

_INTERPRETER = re.compile(r"(?:\w{0,2}sh|fish|python[\d.]*|perl|ruby|node)")


def checked(command: Sequence[str]) -> list[bytes]:
    """Its words, with `{}` at the end if it had none."""
    if isinstance(command, str) or not command:
        raise UsageError("give the command word by word, after --, as in: -- gzip -k {}")
    interpreted = False
    for before, word in pairwise(command):
        interpreted |= bool(_INTERPRETER.fullmatch(os.path.basename(before)))
        if interpreted and re.fullmatch(r"-\w*[ce]", before) and "{}" in word:
            raise UsageError(
                "a file's name would be run as code inside that script: pass it as an argument, "
                "as in: sh -c 'gzip -k \"$1\"' sh {}"
            )
    words = [*command] if any("{}" in word for word in command) else [*command, "{}"]
    return [os.fsencode(word) for word in words]
