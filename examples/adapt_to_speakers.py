"""Adapt one recogniser to two new speakers, by several methods. All speech here is simulated."""

import artic
from artic.simulate.session import write_session
from artic.simulate.speakers import Speaker

speakers = [
    Speaker("typical"),
    Speaker("child", tract_length=140, pitch=230),
    Speaker("slow", tract_length=195, pitch=95, rate=0.6, severity=0.6),
]
corpus = write_session("simulated", n_utterances=28, speakers=speakers)
ids = {name: [u.id for u in corpus if u.speaker == name] for name in corpus.speakers}
enrolment, test = ids["child"][:18] + ids["slow"][:18], ids["child"][18:] + ids["slow"][18:]

model = artic.train(corpus, "triphone", only=ids["typical"])
systems = {"unadapted": model}
for method in ("cmllr", "mllr", "map"):
    systems[method] = artic.adapt(model, corpus, only=enrolment, method=method)
systems["default"] = artic.adapt(model, corpus, "adapted.h5", only=enrolment)

for name, system in systems.items():
    scores = artic.score(corpus, artic.decode(system, corpus, only=test)).by("speaker")
    errors = ", ".join(f"{speaker} {score.error_rate:.0%}" for speaker, score in scores.items())
    print(f"{name:10} phone errors: {errors}")

# The one file holds a version for each speaker, which decoding chose by name.
for speaker in systems["default"].voices:
    step = systems["default"].for_speaker(speaker).front_end.step
    print(f"{speaker} is heard every {1000 * step:.0f} ms")
