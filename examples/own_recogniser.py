"""A word recogniser for one speaker with slow, weak speech. All speech here is simulated.

Train on other speakers, adapt the sound and the lexicon, tune on held-out prompts, and test.
"""

from pathlib import Path

import artic
from artic.simulate.phones import LEXICON
from artic.simulate.session import write_session
from artic.simulate.speakers import Speaker

words = list(LEXICON)[::2]
prompts = [" ".join(words[(first + step) % 35] for step in (0, 5, 11)) for first in range(36)]
speakers = [
    Speaker("typical1"),
    Speaker("typical2", tract_length=165, pitch=150),
    Speaker("client", tract_length=150, pitch=200, severity=0.8),
]
corpus = write_session("simulated", n_utterances=len(prompts), speakers=speakers, texts=prompts)
lexicon = Path("simulated/lexicon.txt")
others = [u.id for u in corpus if u.speaker != "client"]
own = [u.id for u in corpus if u.speaker == "client"]
adapt, held_out, test = own[:12], own[12:18], own[18:]

model = artic.train(corpus, only=others, gaussians=4)
lm = artic.train_lm(corpus, "prompts.arpa", only=others)
adapted = artic.adapt(model, corpus, only=adapt)
variants = artic.adapt_lexicon(adapted, corpus, "client", only=adapt, lexicon=lexicon, lm=lm)
tuning = artic.tune(adapted, corpus, only=held_out, lexicon=variants.lexicon, lm=lm)
print(f"Rules heard: {', '.join(variants.rules.names) or 'none'}")
print(f"Best weight {tuning.weight:g} and penalty {tuning.penalty:g}")

for name, system, pronunciations in (
    ("before", model, lexicon),
    ("after", tuning.model, variants.lexicon),
):
    score = artic.score(
        corpus, artic.decode(system, corpus, only=test, lexicon=pronunciations, lm=lm)
    )
    print(f"Word errors {name} adaptation: {score.error_rate:.0%}. {score.describe_overlap()}")
