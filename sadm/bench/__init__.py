"""Timing the engines against each other."""
