"""What is being done in this clip, and how early can one tell?

inputs   frames [clips, time, height, width, channels], bytes, evenly spread over each clip
targets  label [clips], or -1 for a class that training never saw
outputs  logits [clips, time, classes], each from the frames until then
"""
