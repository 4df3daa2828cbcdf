"""Tools for building, checking and running hymet's servers. Run each with `python3 -m`."""
