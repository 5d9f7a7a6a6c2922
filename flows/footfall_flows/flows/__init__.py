"""The flows. Each reads top to bottom, and leaves the work to the library."""
