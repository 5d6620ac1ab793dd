"""Walls and robot maps from floor plans."""
