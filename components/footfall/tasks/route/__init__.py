"""How do people cross this place? All of a dataset's recordings must be of one place.

Every question comes with the crowd at the walk's first moment, without the walker: see `Crowds`. The other inputs
say which question it is. Positions are metres from the floor's corner, and paths are [walks, POINTS, 2].

    start, goal                 route: a path
    part, recent, elapsed       exits [walks, exits], scores; rule_exits, the same by the paper's rule
    walked, seconds             over_cost, personality and abnormality, each [walks]
    map                         energy [walks, rows, columns]: minus the logarithm of the map
"""
