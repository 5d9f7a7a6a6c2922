"""The client, the command line, the Prefect flows and the servers."""
