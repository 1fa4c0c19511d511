"""Decides which mechanical fixes are safe, and makes them."""
