"""The forward passes of pretrained encoders.

Only these modules import torch, and they are imported only when some audio is not in the cache.
"""
