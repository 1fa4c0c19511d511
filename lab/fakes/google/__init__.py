"""Fakes of Google Cloud APIs, one server each, which share a project."""
