"""A simulated speaker: gestures move the sensors, and their shape makes the sound."""
