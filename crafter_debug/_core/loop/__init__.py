"""What happens on the owning thread between frames and between ticks. Start reading at `pump`."""
