"""Visits: the record, its life, tries, staff's decisions, and the calls on them."""
