"""What will the next frames show?

inputs   past [windows, observed, height, width, channels], bytes
targets  future [windows, horizon, height, width, channels], bytes
outputs  future, of that shape, from 0 to 255
"""
