"""What all the rest builds on: errors, files, the store, the output folder's layout and progress lines."""
