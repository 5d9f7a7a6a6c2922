"""Pang et al., Deep RNN Framework for Visual Sequential Applications, CVPR 2019."""
