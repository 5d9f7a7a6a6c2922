"""Standing groups, found at each moment from that moment and its past alone."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from footfall.data.kinds.tracks.data import Tracks
from footfall.system.errors import DataError

SECONDS, RADIUS = 4.8, 0.6  # Someone stands who has stayed this long within so many metres of where they are.
TOGETHER = 1.5  # metres between neighbours in a group


def stationary_groups(tracks: Tracks, most_pairs: float = np.inf) -> pd.DataFrame:
    """A row for each of the table's: `group` (-1 for those who move), and that group's `sparsity` and `stood`.

    Sparsity is the mean distance between members, in metres. Someone who stands alone is a group, as sparse as
    one can be. `stood` is the members' mean, in seconds.
    """
    xy, row, steps = tracks.xy @ [1, 1j], np.arange(len(tracks.xy)), max(1, round(SECONDS / tracks.step))
    stands = row - np.maximum.accumulate(np.where(tracks.follows, 0, row)) >= steps
    for back in range(1, steps + 1):
        stands[stands] = abs(xy[stands] - xy[row[stands] - back]) <= RADIUS
    stood = (row - np.maximum.accumulate(np.where(stands, 0, row)) - 1 + steps)[stands] * tracks.step

    points = np.column_stack([tracks.xy[stands], tracks.moment[stands] * 2 * TOGETHER])
    tree = cKDTree(points)
    _check_pairs(tree.count_neighbors(tree, TOGETHER), most_pairs)
    pairs = tree.query_pairs(TOGETHER, output_type="ndarray")
    _, group = connected_components(
        coo_array((np.ones(len(pairs)), pairs.T), (len(points),) * 2), directed=False
    )
    size = np.bincount(group)
    _check_pairs(int(size @ size), most_pairs)
    members = pd.DataFrame({"group": group, "at": xy[stands]})
    couples = members.merge(members, on="group")
    apart = np.bincount(couples["group"], abs(couples["at_x"] - couples["at_y"]).to_numpy(float))
    sparsity = np.where(size > 1, apart / (size * (size - 1)).clip(1), TOGETHER)

    groups = pd.DataFrame({"group": -1, "sparsity": 0.0, "stood": 0.0}, index=row)
    groups.loc[stands, "group"], groups.loc[stands, "sparsity"] = group, sparsity[group]
    groups.loc[stands, "stood"] = (np.bincount(group, stood) / size)[group]
    return groups


def _check_pairs(pairs: int, most: float) -> None:
    if pairs > most:
        raise DataError(
            f"Too many people stand together for too long: {pairs:,} pairs. Ask about a shorter time."
        )
