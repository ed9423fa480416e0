"""Says which component is to blame for a defect."""
