from .core.corpus import Corpus as Corpus
from .core.corpus import Utterance as Utterance
from .core.errors import ArticError as ArticError
from .core.errors import InputError as InputError
from .core.recording import Recording as Recording
from .ema_io.articulation import read_recording as read_recording
from .ema_io.audio import read_audio as read_audio
from .ema_io.corpora.reading import read_corpus as read_corpus
from .ema_io.labels import read_phones as read_phones
from .viz.plotting import plot as plot

__version__: str
