"""Importers, and the plain data that they produce."""
