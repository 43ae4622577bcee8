"""Models that other libraries have trained, as forests or as their teachers."""
