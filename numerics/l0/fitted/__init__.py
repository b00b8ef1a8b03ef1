"""The clipped classifier for unequal features, fitted to labelled rows. Start at `training`."""
