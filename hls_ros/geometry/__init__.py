"""Cameras, cuboids and the ground plane."""
