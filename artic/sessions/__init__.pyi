from .check import check_corpus as check_corpus
from .clean import clean_corpus as clean_corpus
from .derive import derive_corpus as derive_corpus
from .measure import measure_corpus as measure_corpus
from .starter import write_starter as write_starter
from .summaries import summarise_corpus as summarise_corpus
