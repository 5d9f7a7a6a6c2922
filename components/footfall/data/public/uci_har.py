"""Thirty people with a phone at the waist, in windows of 2.56 s."""

from footfall.data.public import Public

PUBLIC = Public(
    format="uci-har",
    terms="Its README forbids commercial use.",
    citation="Anguita et al., 2013.",
    origin="https://archive.ics.uci.edu/static/public/240",
    files={
        "human+activity+recognition+using+smartphones.zip": (
            "sha256:c00b803081a5c797cd5e4b83700a9810b38d53d9d84e01917e090e1fdbc81031"
        )
    },
)
