"""Trees that slide over the pixels of a picture."""
