"""The captions stage: a vision model says what each few seconds of video show."""
