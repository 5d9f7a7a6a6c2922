"""Footfall keeps models of human motion fresh."""
