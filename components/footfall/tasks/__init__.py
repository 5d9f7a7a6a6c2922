"""One package a question. Its `task` module holds the class, and `base` says what that must do."""
