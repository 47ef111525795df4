"""Sample flights over a made-up landscape, with exact poses, depth and flow. Start at `flight.Flight`."""
