"""What Prefect runs the flows from: the runner of `up`, and the workers of a cluster."""
