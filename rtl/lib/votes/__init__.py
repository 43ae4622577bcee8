"""From the flags of trees that fired to a class, with the votes in block RAM."""
