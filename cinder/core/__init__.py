"""Mechanisms that know nothing of games: log, errors, jobs, time, ordering and subsystems."""
