"""The history of sightings: recording, storage and queries."""
