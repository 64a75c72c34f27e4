"""Users' files: reading them as they are kept, and turning them into network inputs."""
