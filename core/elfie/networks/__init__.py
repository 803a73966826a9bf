"""The two pretrained networks: their files, and running them."""
