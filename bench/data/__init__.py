"""Seeded inputs."""
