"""What data must be like, and checking it with Great Expectations."""
