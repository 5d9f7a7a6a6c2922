"""A last line without a line break is whole if it looks like the others."""

import pytest

from footfall.data import lines

NUMBERS = [f"{n / 10},{n % 7 + 10},{n * 1.37:.3f}" for n in range(100)]
LABELS = [f"{n / 10};{'walking' if n % 2 else 'walk fast'}" for n in range(100)]
RECORDS = [f'{{"track": {{"f": {n}}}}}' for n in range(100)]


@pytest.mark.parametrize(
    ("above", "last", "is_whole"),
    [
        (NUMBERS, "10.0,12,137.000", True),
        (NUMBERS, "10.0,12,137.000\r", True),
        (NUMBERS, ",,", True),
        (NUMBERS, "10.0,12,137.00", False),
        (NUMBERS, "10.0,12,13", False),
        (NUMBERS, "10.0,12,-", False),
        (NUMBERS, "10.0,12,", False),
        (NUMBERS, "10.0,1", False),
        (NUMBERS[:5], "10.0,12,13", True),
        ([line.rstrip("0") for line in NUMBERS], "10.0,12,137.25", True),
        ([line.rpartition(",")[0] for line in NUMBERS], "10.0,17", True),
        ([line.rpartition(",")[0] for line in NUMBERS], "10.0,1", False),
        (LABELS, "10.0;walking", True),
        (LABELS, "10.0;running", True),
        (LABELS, "10.0;walk", False),
        (RECORDS, RECORDS[0], True),
        (RECORDS, RECORDS[0][:-1], False),
    ],
)
def test_only_a_line_that_was_cut_is_left_out(tmp_path, above, last, is_whole):
    (file := tmp_path / "a.csv").write_bytes(text := "\n".join([*above, last]).encode())
    assert lines.whole_size(file) == len(text) - (0 if is_whole else len(last))
