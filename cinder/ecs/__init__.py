"""Entities, components in archetype columns, queries, the hierarchy and the schedule."""
