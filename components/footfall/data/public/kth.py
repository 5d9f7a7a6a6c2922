"""Twenty-five people doing six actions before a fixed camera. It is added by path."""

from footfall.data.public import Public

PUBLIC = Public("kth", "For research.", "Schuldt, Laptev and Caputo, ICPR 2004.")
