"""The parameters that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter, validators

if TYPE_CHECKING:
    from footfall_flows.client import Client as RealClient
else:
    RealClient = Any  # It takes longer to import than --help does to print.


def _version(kind: object, tokens: Any) -> int:
    return int(tokens[0].value.removeprefix("v"))


Client = Annotated[RealClient, Parameter(parse=False)]
Name = Annotated[str, Parameter(help="A registered model, such as ethucy-forecast.")]
Version = Annotated[int, Parameter(converter=_version, help="Such as 3 or v3.")]
Model = Annotated[str, Parameter(help="Such as social-lstm.")]
Dataset = Annotated[str, Parameter(help="One that `footfall data add` has added.")]
Settings = Annotated[
    tuple[str, ...], Parameter(name="--set", metavar="KEY=VALUE", help="A setting. Repeatable.")
]
Budget = Annotated[
    str | None, Parameter(metavar="TIME", help="The longest that training may take, such as 5m.")
]
Force = Annotated[bool, Parameter(help="Train even if nothing has changed.")]
Nightly = Annotated[bool, Parameter(help="Also add this job to every night.")]
Count = Annotated[int, Parameter(metavar="N", validator=validators.Number(gte=0, lte=1000))]


def parsed(pairs: tuple[str, ...]) -> dict[str, Any]:
    from footfall.config.jobs import assignments

    return assignments(pairs)


@Parameter(name="*", group=Group("How to read the files"))
@dataclass(frozen=True)
class Reading:
    """
    Parameters
    ----------
    format
        Such as tracks.
    fps
        Frame numbers a second.
    unit
        Of positions (m, cm, mm, ft, px) or accelerations (g, m/s2).
    homography
        A file with the 3x3 matrix from pixels (x, y, 1) to metres.
    scale
        Metres to a pixel, in place of a homography.
    columns
        OURS=YOURS, such as id=Tag,x=East.
    step
        The step to resample to, in seconds.
    split_by
        What an independent group is.
    option
        KEY=VALUE, for one that the format has. Repeatable.
    """

    format: str | None = None
    fps: float | None = None
    unit: str | None = None
    homography: Path | None = None
    scale: float | None = None
    columns: tuple[str, ...] = ()
    step: float | None = None
    split_by: Literal["time", "recording", "hash"] | None = None
    option: tuple[str, ...] = ()

    def options(self) -> dict[str, Any]:
        """As the client takes them."""
        pairs = [pair.partition("=") for text in self.columns for pair in text.split(",")]
        columns = {ours.strip(): theirs.strip() for ours, _, theirs in pairs}
        given = {name: value for name, value in vars(self).items() if name != "option"}
        return given | {"columns": columns, "options": parsed(self.option)}
