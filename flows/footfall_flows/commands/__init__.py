"""Each command takes the folder given as --workspace, then its own arguments, and returns a Result."""
