"""The settings of a run: one strict, typed tree, with a module per branch."""
