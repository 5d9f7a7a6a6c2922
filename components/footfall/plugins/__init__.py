"""Finding models, readers, tasks and checks, and the code that they run."""
