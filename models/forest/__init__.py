"""The ALN forest: trees of logic gates that vote for classes."""
