"""The core of trees that slide over a picture."""
