"""What helps to choose among clips: picture measures, duplicates and splits."""
