import gzip
import io
import tarfile
import zipfile

import pytest

from footfall.data import archives
from footfall.system.errors import DataError
from support.inputs import read

TEXT = b"0 1 0 0\n10 1 0.5 0\n"


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def tarred(name, kind=tarfile.REGTYPE):
    member = tarfile.TarInfo(name)
    member.type, member.linkname, member.size = kind, "..", len(TEXT) * (kind == tarfile.REGTYPE)
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(TEXT))
    return content.getvalue()


GOOD = {
    "a.zip": zipped({"walk.txt": TEXT, "__MACOSX/._walk.txt": b"\0"}),
    "a.tar.gz": tarred("./walk.txt"),
    "walk.txt.gz": gzip.compress(TEXT),
    "nested.zip": zipped({"inner.zip": zipped({"walk.txt": TEXT})}),
}
BAD = {
    "up.zip": (zipped({"../walk.txt": TEXT}), "out of its folder"),
    "windows.zip": (zipped({"..\\walk.txt": TEXT}), "out of its folder"),
    "up.tgz": (tarred("a/../../walk.txt"), "out of its folder"),
    "link.tgz": (tarred("walk.txt", tarfile.SYMTYPE), "a link"),
    "large.zip": (zipped({"walk.txt": bytes(2**23)}), "over 200 times its size"),
    "large.txt.gz": (gzip.compress(bytes(2**23)), "over 200 times its size"),
    "cut.tar.gz": (tarred("walk.txt")[:40], "cannot be unpacked"),
    "page.zip": (b"<html>Sign in</html>", "cannot be unpacked"),
    "page.txt.gz": (b"<html>Sign in</html>", "cannot be unpacked"),
}


@pytest.mark.parametrize("name", GOOD)
def test_an_archive_is_read_as_downloaded(tmp_path, name):
    (tmp_path / name).write_bytes(GOOD[name])
    assert read("ethucy", tmp_path / name).table["x"].tolist() == [0, 0.5]


@pytest.mark.parametrize("name", BAD)
def test_an_archive_stays_inside_its_folder_and_its_allowance(tmp_path, monkeypatch, name):
    monkeypatch.setattr(archives, "ALWAYS_ALLOWED", 2**20)
    (archive := tmp_path / name).write_bytes(BAD[name][0])
    with pytest.raises(DataError, match=BAD[name][1]):
        archives.unpack(archive, tmp_path / "out", archives.Allowance.of(archive))
    assert {path.name for path in tmp_path.iterdir()} <= {name, "out"}


def test_archives_nest_only_so_deep(tmp_path):
    content = zipped({"walk.txt": TEXT})
    for _ in range(3):
        content = zipped({"inner.zip": content})
    (tmp_path / "a.zip").write_bytes(content)
    with pytest.raises(DataError, match="3 archives deep"):
        read("ethucy", tmp_path / "a.zip")
