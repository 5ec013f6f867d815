from . import evidence as evidence
from . import lemmatization as lemmatization
from . import reprints as reprints
