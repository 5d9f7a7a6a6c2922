"""The steps of a job, in plain functions. The flows only chain them."""
