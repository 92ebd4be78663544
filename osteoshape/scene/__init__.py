"""Between MRML nodes and the numerics' arrays. Nothing here needs Qt or `slicer.app`."""
