"""Estimate tongue and lip movement from sound, and measure what the two share (simulated data)."""

import numpy as np

import artic
from artic.simulate.session import write_session

corpus = write_session("inversion-corpus", n_utterances=24)
lists = artic.split(corpus, test_share=0.2)

model = artic.train(corpus, "inversion", "inversion.h5", only=lists.train)
print(model.summarise())

estimates = artic.invert(model, corpus, "estimates", only=lists.test)
estimate = estimates[lists.test[0]]
measured = corpus[lists.test[0]].read_recording().select(["tongue_tip"])
truth = np.interp(estimate.recording.times, measured.times, measured.midsagittal()[:, 0, 1])
tip = estimate.recording.sensors.index("tongue_tip")
error = np.sqrt(np.mean((estimate.recording.positions[:, tip, 1] - truth) ** 2))
print(f"Tongue tip height: {error:.2f} mm off, stated {estimate.deviations[:, tip, 1].mean():.2f}")

outcome = artic.entropy_experiment(corpus, "entropy", sensors=["tongue_tip", "lower_lip"])
for speaker, own in outcome.results["speakers"].items():
    print(f"{speaker}: sound and movement share {own['mutual_information']:.1f} nats")
