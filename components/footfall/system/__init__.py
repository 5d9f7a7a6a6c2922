"""Files, locks, child processes and other plumbing, which knows nothing of workspaces or models."""
