"""Search for each phone's topology, and test it beside three states for all (simulated data)."""

import artic
from artic.simulate.session import write_session
from artic.simulate.speakers import Speaker

corpus = write_session("slow-corpus", n_utterances=36, speakers=[Speaker("slow", severity=0.8)])
ids = list(corpus.by_id)
train, fitness, test = ids[:20], ids[20:28], ids[28:]

found = artic.search_topology(corpus, fitness, "searched.h5", test=test, generations=3, gaussians=4)
print(found.summarise())
print(found.table())

fixed = artic.train(corpus, only=train, gaussians=4)
for name, model in (("fixed", fixed), ("searched", found.model)):
    errors = artic.score(corpus, artic.decode(model, corpus, only=test)).error_rate
    print(f"{name}: {errors:.1%} phone errors on the test set")
