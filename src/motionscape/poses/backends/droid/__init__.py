"""The `droid` back end: DROID-SLAM (Teed and Deng, arXiv 2108.10869) in plain PyTorch."""
