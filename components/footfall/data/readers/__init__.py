"""One module a format, named after it, with a function under `@reader`."""
