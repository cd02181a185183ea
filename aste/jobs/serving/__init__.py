"""The HTTP API on Ray Serve: Serve's proxy, then a gateway, then replicas of the model."""
