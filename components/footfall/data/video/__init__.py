"""Decoding video, and finding and following the people in a fixed camera's footage."""
