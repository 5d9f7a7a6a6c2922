"""A reader for a format of your own, and a check. Each line of a log is like this:

    {"ms": 1200, "badge": "A17", "at": [3.2, 8.5]}

Add `plugins: [badge_log]` to params.yaml, and run `footfall data add hall logs --format badge-log`.
"""

import pandas as pd

import footfall


@footfall.reader("badge-log", patterns=["*.jsonl"])
def read(files, source):
    recordings = {}
    for file in files:
        try:
            lines = pd.read_json(file.path, lines=True, dtype={"badge": str})
            x, y = zip(*lines["at"], strict=True)
            rows = {"agent": lines["badge"], "time": lines["ms"] / 1000, "x": x, "y": y}
        except (ValueError, KeyError, TypeError) as error:
            raise footfall.DataError(f"{file.name} is not a badge log: {error}.") from None
        recordings[file.name] = pd.DataFrame(rows)
    return footfall.assemble_tracks(recordings, source, uneven=True)


@footfall.check("tracks")
def enough_people(data):
    people = data.to_frame().groupby("recording")["id"].nunique().reset_index(name="people")
    check = footfall.Check(
        "each recording has several people",
        "The receiver may have been off.",
        [footfall.Between("people", 3)],
    )
    yield footfall.TableChecks("attendance", people, [check])
