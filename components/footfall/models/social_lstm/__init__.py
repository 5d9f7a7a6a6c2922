"""Alahi et al., Social LSTM: Human Trajectory Prediction in Crowded Spaces, CVPR 2016."""
