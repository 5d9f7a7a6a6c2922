import json
from dataclasses import replace

import numpy as np
import py7zr
import pytest

from footfall.config import params
from footfall.config.source import Source
from footfall.data.simulations import basketball
from footfall.data.store import ingestion
from footfall.system.errors import DataError
from footfall.tasks.forecast.task import Forecast
from support.inputs import failures, read, read_with_notes, real, simulated


def game(path, events, gameid="0021500011"):
    """Each event is a range of moments at 25 Hz. The clock stops at 300, and from 200 to 250 the ball is lost."""

    def moment(n):
        home = [[1, 10 if n < 100 else 11, 70 - 0.1 * n, 25, 0]]  # with a substitution
        ball = [] if 200 <= n < 250 else [[-1, -1, 50, 0.1 * n, 5]]
        return [
            1,
            1451606400000 + 40 * n,
            720 - min(n, 300) / 25,
            None,
            None,
            [*ball, *home, [2, 20, 10, 25, 0]],
        ]

    found = [{"home": {"teamid": 1}, "moments": [moment(n) for n in event]} for event in events]
    path.write_text(json.dumps({"gameid": gameid, "gamedate": "2016-01-01", "events": found}))
    return path


def test_overlapping_events_count_once_and_nothing_ordinary_is_dropped(tmp_path):
    whole, notes = read_with_notes("sportvu", game(tmp_path / "a.json", [range(400)]))
    with py7zr.SevenZipFile(tmp_path / "b.7z", "w") as archive:
        archive.write(game(tmp_path / "b.json", [range(150, 400), range(250), []]), "b.json")
    assert read("sportvu", tmp_path / "b.7z").hash() == whole.hash()
    table = whole.table
    assert (whole.step, list(table["agent"].unique())) == (0.12, ["-1", "10", "11", "20"])
    assert table.query("agent == '10'").iloc[0][["team", "x", "turned"]].tolist() == [
        "home",
        pytest.approx(-23 * 0.3048),
        True,
    ]
    assert table.query("not live")["time"].min() == pytest.approx(12.12)
    assert "the ball is missing 13% of the time. 26% is dead time" in notes[-1]

    task = Forecast(step=0.12, observed=2, horizon=5)
    windows = task.examples(whole, whole.groups.index)
    assert windows.describe(np.arange(len(windows)))["time"].max() == pytest.approx(12 - 5 * 0.12)
    assert failures(whole) == []


def test_one_game_is_split_by_time_and_stays_so(workspace, tmp_path):
    (folder := tmp_path / "games").mkdir()
    game(folder / "a.json", [range(400)])
    version = ingestion.update(workspace, "games", Source(format="sportvu", paths=[str(folder)]))
    assert params.load(workspace).source("games").split_by == "time"
    assert ingestion.fresh(workspace, "games").address == version.address


def test_many_games_are_split_by_game_with_one_direction_of_play():
    data = simulated("basketball")
    assert data.names("test") == [f"{game:04d}" for game in range(2, basketball.GAMES, 10)]
    last = data.table.query("role == 'ball' and time > 7")
    assert (last["x"] > 0).all()
    assert failures(data) == []


@pytest.mark.parametrize(
    ("scale", "role", "check"), [(3.28, None, "pitch"), (1, "player", "players hardly ever"), (1, "ball", "")]
)
def test_the_contract_knows_the_pitch_and_that_a_ball_is_faster(scale, role, check):
    table = simulated("basketball").table
    zigzag = 1.5 * (-1) ** np.arange(len(table)) * (table["role"] == role)  # 25 m/s
    found = failures(
        replace(simulated("basketball"), table=table.assign(x=table["x"] * scale, y=table["y"] + zigzag))
    )
    assert check in found[0].check if check else found == []


def test_a_clip_without_its_ball_is_refused(tmp_path):
    (tmp_path / "A_B_1_1.txt").write_text("0 7 1 2 PLAYER\n" * 11)
    with pytest.raises(DataError, match="row 1: each frame needs the ball"):
        read("nba-clips", tmp_path)


@pytest.mark.parametrize(
    ("name", "cause"), [("CHI.at.CLE", "has no moments"), ("UTA.at.WAS", "is an empty archive")]
)
def test_the_real_broken_archives_are_named_with_the_cause(name, cause):
    with pytest.raises(DataError, match=f"{name}.7z.* {cause}"):
        read("sportvu", real(f"sports/sportvu_raw/01.23.2016.{name}.7z"))


@pytest.mark.parametrize("format", ["metrica", "skillcorner", "tracab", "sportec", "stats-perform", "pff"])
def test_real_samples_of_each_provider_become_metres_on_a_pitch(format):
    files = list(real("sports/provider_samples").glob(f"{format.replace('-', '')}*"))
    data = read(format, *files)
    assert set(data.table["team"]) == {"none", "home", "away"}
    assert 20 < data.table["x"].abs().max() < 55
    assert failures(data) == []
    with pytest.raises(DataError, match="Each match needs one file of each"):
        read(format, files[0])


def test_real_keepers_stay_at_their_own_ends():
    keepers = read("metrica", real("sports/metrica_epts")).table.query("role == 'keeper'")
    assert (keepers["x"] < 0).equals(keepers["team"] == "home")


def test_second_spectrum(tmp_path):
    periods = [{"number": 1, "startFrameIdx": 0, "endFrameIdx": 99}]
    meta = {
        "fps": 25,
        "pitchLength": 100,
        "pitchWidth": 60,
        "periods": periods,
        "homeScore": 0,
        "awayScore": 0,
    }
    meta |= {"year": 2020, "month": 1, "day": 1, "ssiId": "match"}
    (tmp_path / "meta.json").write_text(json.dumps(meta))

    def frame(n):
        home, away = (
            [{"playerId": f"p{x}", "number": 1, "xyz": [x + n / 25, 5, 0], "speed": 1}] for x in (-30, 10)
        )
        ball = {"xyz": [0, 0, 0], "speed": 0}
        clock = {"period": 1, "frameIdx": n, "gameClock": n / 25, "live": True, "lastTouch": "home"}
        return json.dumps(clock | {"homePlayers": home, "awayPlayers": away, "ball": ball})

    (tmp_path / "match.jsonl").write_text("\n".join(map(frame, range(100))))
    home = read("second-spectrum", tmp_path).table.query("team == 'home'")
    np.testing.assert_allclose(home[["x", "y"]], np.stack([home["time"] - 30, np.full(20, 5)], 1))


def test_the_real_clips_give_the_published_baseline():
    data = read("nba-clips", real("sports/nba_score_clips.tar.bz2"))
    task = Forecast.from_data(data, {"damping": 0.9})
    examples = [task.examples(data, data.names(split)) for split in ("train", "validation", "test")]
    assert list(map(len, examples)) == [3882, 639, 557]
    assert task.score(examples[2], task.baseline(data)[1], brief=True).means()[
        "ade"
    ] / 0.3048 == pytest.approx(10.15, abs=0.005)
