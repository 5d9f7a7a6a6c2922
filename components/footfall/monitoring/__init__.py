"""How data and champions change over time."""
