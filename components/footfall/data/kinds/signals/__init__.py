"""Sensor channels at a regular rate, with labelled stretches."""
