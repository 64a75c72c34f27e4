"""What a trial may choose."""
