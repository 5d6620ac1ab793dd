"""Structure from cheap inputs: cuboids from one camera, maps from floor plans."""
