"""Yeh et al., Diverse Generation for Multi-Agent Sports Games, CVPR 2019."""
