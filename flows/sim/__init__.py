"""Simulators, and the designs that they run."""
