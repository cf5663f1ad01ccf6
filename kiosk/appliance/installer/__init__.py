"""Installs, upgrades and removes. It runs before any library is there, so it uses none."""
