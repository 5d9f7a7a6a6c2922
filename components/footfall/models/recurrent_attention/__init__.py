"""He et al., Weakly Supervised Human Activity Recognition from Wearable Sensors by Recurrent Attention
Learning, 2018, and its two rivals."""
