"""Hopfield memories: learning rules and integer recall."""
