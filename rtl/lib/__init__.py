"""The blocks that every core is built from."""
