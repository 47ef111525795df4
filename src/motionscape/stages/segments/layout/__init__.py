"""How pictures are arranged within the frame: bars, insets, split screens, stereo pairs and panoramas."""
