"""Yi, Li and Wang, Understanding Pedestrian Behaviors from Stationary Crowd Groups, CVPR 2015."""
