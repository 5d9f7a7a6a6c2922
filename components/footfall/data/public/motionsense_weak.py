"""MotionSense, cut and joined into weakly labelled sequences."""

from dataclasses import replace

from footfall.data.public import motionsense

PUBLIC = replace(motionsense.PUBLIC, format="motionsense-weak")
