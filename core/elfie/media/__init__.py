"""Photos, videos, cameras and streams, decoded to BGR arrays."""
