"""Recordings as people keep them, cut into windows of whole numbers."""
