"""The published figures, each metric written once."""
