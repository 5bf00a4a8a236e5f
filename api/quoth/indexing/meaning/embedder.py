"""A small sentence-embedding model, run on the CPU. Its methods suit any thread."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from quoth.indexing.meaning.model_files import ModelFiles

Vector = NDArray[numpy.float32]

_MOST_TOKENS = 256
_LEAST_ASCII = 0.9
_ROUNDING = 0.001  # The most that 16-bit floats change a vector's length.
_READINGS_KEPT = 400  # About 30 KB each.
_BERT_ENGLISH_VOCABULARY = range(30_522, 30_530)
_UNRELATED = (
    "The ferry leaves at noon on weekdays.",
    "How do I clear a compiler's cache?",
    "Knead the dough until it is smooth.",
    "Who signed the treaty?",
    "Interest is paid yearly.",
)


class Reading(NamedTuple):
    """Vectors have length 1."""

    whole: Vector
    tokens: NDArray[numpy.float16]
    spans: list[tuple[int, int]]  # Where each token is in the text.

    def tokens_in(self, start: int, end: int) -> list[int]:
        """The positions of the tokens of this stretch of the text."""
        return [at for at, span in enumerate(self.spans) if start < span[1] <= end]


class Embedder:
    def __init__(self, files: ModelFiles) -> None:
        self.digest = files.digest()
        self._tokenizer = Tokenizer.from_file(str(files.tokenizer))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        # A model with BERT's English vocabulary does harm in other languages.
        self._is_english_only = self._tokenizer.get_vocab_size() in _BERT_ENGLISH_VOCABULARY
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_cpu_mem_arena = False  # An arena never gives back its largest use.
        self._session = onnxruntime.InferenceSession(
            files.network, options, ["CPUExecutionProvider"]
        )
        self._inputs = [each.name for each in self._session.get_inputs()]
        self.remembered = lru_cache(_READINGS_KEPT)(self.read)
        # Some models put all texts close together. Scales run from unrelated texts to equal ones.
        first, *others = map(self.read, _UNRELATED)
        self._vector_bytes = first.whole.astype("float16").nbytes
        self._whole_floor = float(numpy.mean([first.whole @ each.whole for each in others]))
        self._token_floor = float(numpy.mean([_nearest(first.tokens, each) for each in others]))

    def reads(self, text: str, latin: str) -> bool:
        """`latin` is the language of the text's Latin script, which may be little of it."""
        letters = [character for character in text[:1000] if character.isalpha()]
        is_latin = sum(letter.isascii() for letter in letters) >= _LEAST_ASCII * len(letters)
        return not self._is_english_only or (latin == "english" and is_latin)

    def read(self, text: str) -> Reading:
        """One text at a time: a quantised model's output depends on the rest of its batch."""
        encoding = self._tokenizer.encode(text)
        ids = numpy.array([encoding.ids])
        inputs = {
            "input_ids": ids,
            "attention_mask": numpy.ones_like(ids),
            "token_type_ids": numpy.zeros_like(ids),
        }
        states = self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0]
        return Reading(
            _unit(states.mean(axis=0)), _unit(states).astype("float16"), encoding.offsets
        )

    def could_have_made(self, stored: bytes) -> bool:
        """Whether these bytes are a vector of this model's, as 16-bit floats."""
        if len(stored) != self._vector_bytes:
            return False
        length = numpy.linalg.norm(numpy.frombuffer(stored, "float16").astype("float32"))
        return bool(abs(length - 1) < _ROUNDING)

    def likeness(self, vectors: Vector, other: Vector) -> Any:
        """About 0 for unrelated texts, and 1 for the same."""
        # Not `@`, whose threads go on spinning and cost more CPU than the product.
        cosines = numpy.einsum("...d,d->...", vectors, other)
        return (cosines - self._whole_floor) / (1 - self._whole_floor)

    def coverage(self, asked: Reading, text: Reading) -> Vector:
        """For each token asked, its likeness to the nearest token of the text."""
        return (_nearest(asked.tokens, text) - self._token_floor) / (1 - self._token_floor)


def _nearest(tokens: NDArray[numpy.float16], text: Reading) -> Vector:
    products = numpy.einsum("ad,bd->ab", tokens.astype("float32"), text.tokens.astype("float32"))
    nearest: Vector = products.max(axis=1)
    return nearest


def _unit(vectors: Vector) -> Vector:
    scaled: Vector = vectors / numpy.linalg.norm(vectors, axis=-1, keepdims=True)
    return scaled
