"""Objects in images, each with its box and its outline."""
