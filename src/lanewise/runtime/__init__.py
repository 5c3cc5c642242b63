"""Devices, arrays, streams, modules and launches, written once for every back end."""
