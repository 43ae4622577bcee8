"""Board descriptions, the link protocol and its host driver."""
