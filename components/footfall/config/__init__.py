"""The workspace, params.yaml and the cluster's settings."""
