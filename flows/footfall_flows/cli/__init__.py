"""The command line. Each command parses, calls the client and prints."""
