"""A user's own table: its columns, and how they become inputs."""
