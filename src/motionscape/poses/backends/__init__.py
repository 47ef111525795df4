"""The pose back ends: our own solver, DROID-SLAM and imported poses."""
