"""Runs ordinary work bare and under `tfmedic run`, and compares all that a user or a server can see."""
