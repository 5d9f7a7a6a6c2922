"""Positions of agents over time, in seconds and metres."""
