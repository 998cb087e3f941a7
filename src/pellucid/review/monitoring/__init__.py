"""Whether new rows still look like a model's training rows, and their outcomes like its chances."""
