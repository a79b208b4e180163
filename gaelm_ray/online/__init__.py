"""The online sequential ELM, which learns batch by batch in memory that does not grow with the rows."""
