"""Which activity is in this stretch of signal, and where?

A model returns logits [stretches, classes]; places [stretches, looks, 2], the first and one past the last sample of
each place that it looked at; and evidence [stretches, looks], how strongly each place speaks for its answer.
"""
