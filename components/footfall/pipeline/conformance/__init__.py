"""What every model must do. `footfall check` runs this suite, and so do the tests of the built-in models."""
