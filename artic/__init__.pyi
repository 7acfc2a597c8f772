from . import viz as viz
from .analysis.scores import Score as Score
from .analysis.scoring import score as score
from .analysis.splits import split as split
from .core.corpus import Corpus as Corpus
from .core.corpus import Utterance as Utterance
from .core.errors import ArticError as ArticError
from .core.errors import InputError as InputError
from .core.recording import Recording as Recording
from .ema_io.articulation import read_recording as read_recording
from .ema_io.audio import read_audio as read_audio
from .ema_io.corpora.reading import read_corpus as read_corpus
from .ema_io.labels import read_phones as read_phones
from .experiments.demo import demo as demo
from .features.mfcc import compute_mfcc as compute_mfcc
from .language.lexicon import Lexicon as Lexicon
from .language.lexicon import read_lexicon as read_lexicon
from .models.alignment import align as align
from .models.dbn.bridge import read_codes as read_codes
from .models.dbn.bridge import to_pomegranate as to_pomegranate
from .models.decoding import decode as decode
from .models.model import AcousticModel as AcousticModel
from .models.storage import read_model as read_model
from .models.storage import write_model as write_model
from .models.training import train as train
from .viz.plotting import plot as plot

__version__: str
