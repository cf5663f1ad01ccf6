"""Pen samples become ink."""
