"""What UCI HAR and HAPT share: one study's people, rate and small files."""

from footfall.config.source import SourceFile
from footfall.data.readers._text import named, text_of
from footfall.system.errors import DataError

RATE = 50.0
TEST = {2, 4, 9, 10, 12, 13, 18, 20, 24}  # the publisher's
VALIDATION = {5, 15, 25}  # ours, from among its training people


def split_of(person: str) -> str:
    return "test" if int(person) in TEST else "validation" if int(person) in VALIDATION else "train"


def activities(files: list[SourceFile]) -> dict[int, str]:
    words = text_of(file := named(files, "activity_labels.txt")).split()
    if not all(word.isdigit() for word in words[::2]) or len(words) % 2:
        raise DataError(f"{file.name} should have a number and a name on each line.")
    return {int(number): name.lower() for number, name in zip(words[::2], words[1::2], strict=True)}
