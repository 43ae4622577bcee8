"""Trees that watch every position of a stream, and their votes, whatever the stream holds."""
