"""Face detection, alignment and image descriptors."""
