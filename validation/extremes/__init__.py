"""A sweep of valid but awkward inputs."""
