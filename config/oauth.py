"""Settings of the OAuth server."""
