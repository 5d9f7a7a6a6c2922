"""One module a format, named after it.

Each has `read(files: list[SourceFile], source: Source) -> Data`, and `PATTERNS`: the lower-case globs that
pick its files out of a folder or an archive. `OPTIONS`, where present, names its keys in `Source.options`.
"""
