"""A dataset's versions, under DVC."""
