"""Each reader on public files, against the plainest parse of the same files, and against a tenth as much."""

import json
import shutil
import tempfile
from collections import deque
from functools import partial
from importlib import import_module
from pathlib import Path
from unittest import mock

import av
import numpy as np
import pandas as pd
from PIL import Image

from _timing import race, report
from footfall.data import archives
from footfall.plugins import discovery
from footfall.system import environment
from support.inputs import REAL, read

environment.prepare()


def words(file):
    return np.loadtxt(file, object)


def decoded(file):
    with av.open(file) as video:
        deque((frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)), 0)


def json_lines(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


def picture(file):
    return np.asarray(Image.open(file))


KLOPPY = None
# A format's sample, the files that hold its bulk, and their plainest parse. These are copied ten times,
COPIED = {
    "ethucy": ("pedestrians/ethucy/*", "*.txt", np.loadtxt),
    "obsmat": ("pedestrians/eth_original/seq_eth/*", "obsmat.txt", np.loadtxt),
    "vsp": ("pedestrians/ucy_original/zara02/*", "*.vsp", lambda file: file.read_text().split()),
    "trajnet": ("pedestrians/trajnetpp/*", "*.ndjson", json_lines),
    "sportvu": ("sports/sportvu_raw/*.json", "*.json", lambda file: json.loads(file.read_bytes())),
    "metrica": ("sports/metrica_epts/[tm]*", "*", KLOPPY),
    **{
        name: (f"sports/provider_samples/{name.replace('-', '')}*", "*", KLOPPY)
        for name in ("skillcorner", "tracab", "sportec", "stats-perform", "pff")
    },
}
# and these are large already.
THINNED = {
    "nba-clips": ("sports/nba_score_clips.tar.bz2", "*_*.txt", words),
    "grand-central": ("crowd/grand_central_annotations.tar.xz", "0*.txt", np.loadtxt),
    "hapt": ("wearables/hapt_rawdata_acc.tar.bz2", "acc_*.txt", np.loadtxt),
    "motionsense": ("wearables/motionsense_moving_acc.tar.bz2", "sub_*.csv", pd.read_csv),
    "ucf101": ("video/ucf101_8_classes.tar.gz", "v_*", decoded),
    "coco": ("outlines/coco_100_images.tar.gz", "*.jpg", picture),
}


def by_kloppy(format, folder):
    """Only kloppy's own loading, of the same matches."""
    module, calls = import_module(discovery.module_of("format", format)), []
    real = module.read_matches

    def noting(files, source, load, *rest, **more):
        return real(
            files, source, lambda **parts: calls.append(partial(load, **parts)) or calls[-1](), *rest, **more
        )

    with mock.patch.object(module, "read_matches", noting):
        read(format, folder)
    return lambda: [call() for call in calls]


def compare(format, small, large, bulk, parse):
    files = sorted(large.rglob(bulk))
    plain = (lambda: deque(map(parse, files), 0)) if parse else by_kloppy(format, large)
    tenth, whole, floor = race(partial(read, format, small), partial(read, format, large), plain, rounds=1)
    detail = f"{whole:.2f} s; {whole / tenth:.1f}x a tenth of the files"
    report(f"reading {format}, against parsing alone", f"{whole / floor:.1f}x", detail)


for format, (sample, bulk, parse) in (COPIED | THINNED).items() if REAL.exists() else ():
    with tempfile.TemporaryDirectory() as scratch:
        small, large = Path(scratch, "small"), Path(scratch, "large")
        if format in COPIED:
            small.mkdir()
            for file in REAL.glob(sample):
                shutil.copy(file, small)
            for copy in range(10):
                shutil.copytree(small, large / f"copy {copy}")
        else:
            archives.unpack(REAL / sample, large, archives.Allowance.of(REAL / sample))
            for number, file in enumerate(sorted(shutil.copytree(large, small).rglob(bulk))):
                if number % 10:
                    file.unlink()
        compare(format, small, large, bulk, parse)
