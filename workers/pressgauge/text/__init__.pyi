from . import stream_builder as stream_builder
from . import tokenizer as tokenizer
