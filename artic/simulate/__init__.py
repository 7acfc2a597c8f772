"""A simulated speaker: gestures move the sensors, and the sensors' shape makes the sound."""
