"""Training the bundled models; the only place that needs torch."""
