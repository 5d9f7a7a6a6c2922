"""Clips of NBA games that end in a score. There is no archive to pin, so it is added by path."""

from footfall.data.public import Public

PUBLIC = Public(
    format="nba-clips",
    terms="The clips are under the MIT licence; the NBA's own data has none.",
    citation="Xu et al., SocialVAE, ECCV 2022.",
    protocol={"forecast": {"damping": 0.9}},
)
