"""Everyday objects with their polygons. It is added by path."""

from footfall.data.public import Public

PUBLIC = Public("coco", "Its images are under various Creative Commons terms.", "Lin et al., COCO.")
