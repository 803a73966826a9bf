"""The sidebar with the enrolled people and the sightings, and the commands that edit them."""
