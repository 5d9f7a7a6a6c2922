"""The continuous recordings behind UCI HAR. We know no checksum of the publisher's archive, so it is added by path."""

from footfall.data.public import Public

PUBLIC = Public(
    format="hapt", terms="Its README forbids commercial use.", citation="Reyes-Ortiz et al., HAPT."
)
