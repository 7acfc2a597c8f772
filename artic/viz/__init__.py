"""Pictures: the 3D scene, the HTML player, flat figures, and pictures of models and results."""
