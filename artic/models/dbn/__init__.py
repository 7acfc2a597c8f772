"""The articulatory dynamic Bayes networks of Rudzicz et al. (2012), Experiment 3."""
