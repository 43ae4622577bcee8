"""The stored engine of forests: a program in block RAM, and the small machine that runs it."""
