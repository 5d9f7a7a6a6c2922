"""A workspace's own Prefect and MLflow servers.

Whoever needs them holds the `users` lock, shared. One supervisor keeps them running for as long as anyone
does. The kernel frees the locks of a process that is killed, so nothing is left running or blocked.
"""
