"""From users' files to validated, versioned data."""
