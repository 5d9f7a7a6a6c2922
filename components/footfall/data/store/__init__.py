"""A dataset's versions: lists of parts in an append-only store, under DVC. docs/architecture.md has the map."""
