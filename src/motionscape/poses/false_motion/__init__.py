"""Pictures that fit a camera path well although no camera took that path."""
