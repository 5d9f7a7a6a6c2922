"""ETH and UCY: eight recordings of pedestrians, and their leave-one-scene-out protocol."""

from dataclasses import replace

import numpy as np
import pandas as pd

from footfall.data.kinds.tracks.data import Tracks
from footfall.data.public import Public
from footfall.system.errors import DataError

ORIGIN = (
    "https://raw.githubusercontent.com/StanfordASL/Trajectron-plus-plus/"
    "1031c7bd1a444273af378c1ec1dcca907ba59830/experiments/pedestrians/raw/raw/all_data"
)
SHA256 = {
    "biwi_eth": "cf8d3fd342a15f409ebc2a1fc76b91a0f06390bd21f1e11410f3859331ab082b",
    "biwi_hotel": "9caa771bb9153d6b809dd0916b6f86761b641e6bbb15e766c1de3133fbbb7fcf",
    "crowds_zara01": "1147a1962a09abfb86f28c6cddcac862e095a0cf129b3016385b69eacdd09d85",
    "crowds_zara02": "8a649d0f8c9ae75c87c4d23a85f892786b0aa30266e996c7be03e69dafff22ff",
    "crowds_zara03": "16b3e899932c4baacd07f45013d5b921f90bc5a29eb2b0fe42f4d7c904ac3108",
    "students001": "a6d87f278d94136fe39b8be91555487a29ac77259ae403b9dba2d5c18caf7b5b",
    "students003": "e25798b660634330aa89f8bb259425de720e84d0873902726c1d1f4ccff21d6c",
    "uni_examples": "61f432c0ab3070ed0ef150fbeabcd7baf839cab5495a46e6105bd747f0a092a7",
}
FIRST_VALIDATION_FRAME = {
    "biwi_eth": 10240,
    "biwi_hotel": 14400,
    "crowds_zara01": 7110,
    "crowds_zara02": 8420,
    "crowds_zara03": 6030,
    "students001": 3550,
    "students003": 4320,
    "uni_examples": 5940,
}
TEST_SCENES = {
    "eth": ["biwi_eth"],
    "hotel": ["biwi_hotel"],
    "univ": ["students001", "students003"],
    "zara1": ["crowds_zara01"],
    "zara2": ["crowds_zara02"],
}


def leave_one_out(tracks: Tracks) -> dict[str, Tracks]:
    names = tracks.table["recording"].astype(str).str.rsplit("/").str[-1]
    if missing := sorted(set(SHA256) - set(names)):
        raise DataError(f"The ETH/UCY protocol needs all eight recordings. Missing: {', '.join(missing)}.")
    table = tracks.table.assign(recording=names.astype("category"))[names.isin(SHA256)]
    names = names[table.index]
    late = (table["time"] * 25).round() >= names.map(FIRST_VALIDATION_FRAME)
    folds = {}
    for scene, held_out in TEST_SCENES.items():
        split = np.where(names.isin(held_out), "test", np.where(late, "validation", "train"))
        rows = table.assign(split=pd.Categorical(split), group=(names + " " + split).astype("category"))
        folds[scene] = replace(tracks, table=rows.reset_index(drop=True))
    return folds


PUBLIC = Public(
    format="ethucy",
    terms="ETH states no licence. UCY is free to use with credit.",
    citation="Pellegrini et al., 2009 (ETH); Lerner et al., 2007 (UCY).",
    origin=ORIGIN,
    files={f"{name}.txt": f"sha256:{digest}" for name, digest in SHA256.items()},
    folds=leave_one_out,
    protocol={"forecast": {"damping": 1.0}},
)
