import hashlib

import pytest

from footfall.data import public
from footfall.data.downloads import download
from footfall.errors import DataError
from support.inputs import real
from support.web import serving

CONTENT = b"0 1 0 0\n"
DIGEST = hashlib.sha256(CONTENT).hexdigest()


def test_a_file_is_fetched_once(tmp_path):
    with serving(CONTENT) as (address, requests):
        for _ in range(2):
            download("walks", {f"http://{address}/a%20walk.txt": DIGEST}, tmp_path)
    assert (tmp_path / "a walk.txt").read_bytes() == CONTENT
    assert len(requests) == 1


def test_other_content_is_discarded(tmp_path):
    with serving(b"changed") as (address, _), pytest.raises(DataError, match="checksum"):
        download("walks", {f"http://{address}/a.txt": DIGEST}, tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_without_a_network_the_path_form_is_named(tmp_path):
    with serving() as (address, _):
        pass
    with pytest.raises(DataError, match=r"no network.*footfall data add walks PATH"):
        download("walks", {f"http://{address}/a.txt": DIGEST}, tmp_path)


def test_the_pinned_checksums_are_those_of_the_real_recordings():
    found = {f.name: hashlib.sha256(f.read_bytes()).hexdigest() for f in real("pedestrians/ethucy").iterdir()}
    assert {address.rpartition("/")[2]: d for address, d in public.find("ethucy").downloads.items()} == found
