"""Short videos, each with a label."""
