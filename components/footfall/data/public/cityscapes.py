"""Street scenes with their objects' polygons. It needs a login, so it is added by path."""

from footfall.data.public import Public

PUBLIC = Public("cityscapes", "It may not be redistributed.", "Cordts et al., Cityscapes.")
