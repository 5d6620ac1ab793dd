"""The scene description, its generators, the ray caster and the SDF writer."""
