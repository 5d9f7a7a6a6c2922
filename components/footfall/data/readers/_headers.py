"""Finding our columns among the names in a header."""

import re
from collections.abc import Mapping, Sequence

from footfall.system.errors import DataError, UsageError

BRACKETS = re.compile(r"[(\[](.*)[)\]]")


def plain(name: str) -> str:
    """`Track ID` and `track_id` are one name. A unit in brackets is no part of it."""
    return re.sub(r"[\W_]+", "", BRACKETS.sub("", name).lower())


def recognise(
    header: Sequence[str], usual: Mapping[str, Sequence[str]], given: Mapping[str, str]
) -> dict[str, str]:
    """Each of our columns that the header has. Earlier `usual` names win; `given` ones override them."""
    columns = {}
    for ours, names in usual.items():
        exact = [name for name in header if name == given.get(ours)]
        wanted = [plain(given[ours])] if ours in given else names
        for matches in (exact, *([name for name in header if plain(name) == key] for key in wanted)):
            if len(matches) > 1:
                raise DataError(
                    f"both {matches[0]!r} and {matches[1]!r} could be {ours}. Choose with --columns {ours}=NAME"
                )
            if matches and (ours in given or matches[0] not in given.values()):
                columns[ours] = matches[0]
                break
    return columns


def check_columns(given: Mapping[str, str], known: Sequence[str]) -> None:
    if unknown := [key for key in given if key not in known]:
        raise UsageError(f"--columns takes {', '.join(known)}, not {unknown[0]!r}.")
