"""The proxy. It passes on the bytes that it gets, and parses only a copy of those that it may heal."""
