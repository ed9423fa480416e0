"""One thin module for each data stage of dvc.yaml."""
