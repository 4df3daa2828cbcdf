"""The databases that hymet is compared with."""
