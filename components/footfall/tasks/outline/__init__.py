"""Where is the outline of the object in this box?

A vertex is a cell of a GRID by GRID grid over the crop, numbered row by row. A polygon is [MAX_VERTICES] of them,
clockwise, and -1 from its end on.

inputs   crop [objects, height, width, RGB], bytes
         given [objects, MAX_VERTICES], optional: vertices that a person has fixed, or -1
         acceptable and onward [objects, GRID * GRID], optional: a simulated annotator, who replaces a vertex that
             is not acceptable by the one that lies onward from the vertex before
         padded, optional: every polygon is to take MAX_VERTICES steps
targets  outline [objects, POINTS, 2], x and y from 0 to 1, evenly round it; mask [objects, GRID, GRID]
outputs  vertices; proposed, each as it was before any correction
"""
