"""A champion's answers, about files and over HTTP."""
