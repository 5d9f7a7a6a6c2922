"""Small simulated datasets, for the demo and the tests. They never stand in for real data.

Each module has `write(folder: Path, seed: int = 0) -> Source`, which writes files of a real format.
"""
