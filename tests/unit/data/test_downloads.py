import bz2
import hashlib

import pytest

from footfall.data import public
from footfall.data.downloads import download, matches
from footfall.system.errors import DataError
from support.inputs import real
from support.web import serving

CONTENT = b"0 1 0 0\n"
DIGEST = f"sha256:{hashlib.sha256(CONTENT).hexdigest()}"


def test_a_file_is_fetched_once(tmp_path):
    with serving(CONTENT) as (address, requests):
        for _ in range(2):
            download("walks", f"http://{address}", {"a walk.txt": DIGEST}, tmp_path)
    assert (tmp_path / "a walk.txt").read_bytes() == CONTENT
    assert len(requests) == 1


def test_other_content_is_discarded(tmp_path):
    with serving(b"changed") as (address, _), pytest.raises(DataError, match="checksum"):
        download("walks", f"http://{address}", {"a.txt": DIGEST}, tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_without_a_network_the_path_form_is_named(tmp_path):
    with serving() as (address, _):
        pass
    with pytest.raises(DataError, match=r"no network.*footfall data add walks PATH"):
        download("walks", f"http://{address}", {"a.txt": DIGEST}, tmp_path)


def test_the_pinned_checksums_are_those_of_the_real_files(tmp_path):
    for name, checksum in public.find("ethucy").files.items():
        assert matches(real("pedestrians/ethucy") / name, checksum)
    (match := tmp_path / "match").write_bytes(
        bz2.decompress(real("sports/skillcorner_2417/structured_data.json.bz2").read_bytes())
    )
    assert matches(match, public.find("skillcorner").files["2417/structured_data.json"])
