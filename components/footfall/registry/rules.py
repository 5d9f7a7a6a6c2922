"""The gate's settings."""

from pydantic import Field

from footfall.records import Record


class Rules(Record):
    alpha: float = Field(0.05, gt=0, lt=0.5)  # the chance of ever promoting an equal model on one holdout
    margin: float = Field(0.005, ge=0, lt=1)  # the share of the champion's score that a gain must exceed
    min_groups: int = Field(5, ge=2)
