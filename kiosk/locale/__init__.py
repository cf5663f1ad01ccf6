"""The texts of the screens in each language."""
