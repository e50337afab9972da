"""What draws are held against."""
