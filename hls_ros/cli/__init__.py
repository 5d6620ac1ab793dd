"""The `hls` command."""
