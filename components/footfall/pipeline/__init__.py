"""The steps of each command, as plain functions. The flows and the client only chain them."""
