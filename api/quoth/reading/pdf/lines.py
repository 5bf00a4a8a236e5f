"""The lines of text that a PDF prints, in the order that it prints them.

PDFium is not safe in threads, and a file can crash it, so only a worker should call this.
"""

import math
import re
import unicodedata
from ctypes import c_double, c_int, c_uint, create_string_buffer
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, starmap

import pypdfium2 as pdfium
from pypdfium2 import raw

from quoth.pages.model import Skipped

MOST_PAGES = 1000

# PDFium gives \x02 for a hyphen that ends a line, and no line break after it.
_WORD = re.compile(r"[^\s\x02]+\x02?")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_UNPRINTED = re.compile("[\x00-\x1f\x7f-\x9f\u200b\ufeff\ufffe\uffff]")
_ARABIC = re.compile("[\u0621-\u065f\u0671-\u06d3]+")
_SYMBOL = re.compile("[\ue000-\uf8ff]")  # Word's bullets are private characters of their font.
_BOLD = re.compile(rb"(?i)bold|black|demi|-medi\b|bx\d")
_FIXED = re.compile(rb"(?i)mono|courier|consolas|nimbusmon|tt\d+$")
_FIXED_PITCH_FLAG = 1
_LOCKS = (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
_LEAST_GAP, _WIDE_GAP = 0.45, 2.5  # Between cells, in multiples of the type's size.
_TIMES_A_SPACE = 1.8
_NEARBY = 8  # Lines up and down, that may be of the same table.
_SMALLEST_PT = 1
_WHITE = 245  # Of 255. Nobody can read a lighter ink on white paper.
_DRAWN_PX = 1000
_ALIGNED_PT = 0.3
_FEW_WORDS = 6
_PAUSES = tuple(".,:;!?)")
MARKER = re.compile(r"[•◦▪■●○‣*–-]|\(?(?:\d{1,3}|[a-z]|[ivx]{2,4})[.)]|\d{1,2}(?:\.\d{1,2})+\.?")


@dataclass(slots=True)
class Line:
    """Words with no wide gap among them. Measures are in points, and `y` runs down the page."""

    text: str
    left: float
    right: float
    y: float
    size: float
    is_bold: bool
    is_fixed: bool

    def is_level_with(self, other: "Line") -> bool:
        return abs(self.y - other.y) < max(self.size, other.size) / 2


def read_lines(content: bytes) -> tuple[str, list[list[Line]]]:
    """The file's own title, and each page's lines. Raises Skipped."""
    try:
        with pdfium.PdfDocument(content) as file:
            if len(file) > MOST_PAGES:
                raise Skipped(f"larger than {MOST_PAGES:,} pages")
            return _title(file), [_lines(_words(page)) for page in file]
    except pdfium.PdfiumError as error:
        why = "it needs a password" if error.err_code in _LOCKS else "it is damaged, or not a PDF"
        raise Skipped(f"unreadable: {why}") from None


def _title(file: pdfium.PdfDocument) -> str:
    try:
        return _UNPRINTED.sub("", " ".join(file.get_metadata_value("Title").split()))
    except UnicodeDecodeError:
        return ""


def _words(page: pdfium.PdfPage) -> list[Line]:
    text_page = page.get_textpage()
    handle, (left, bottom, right, top) = text_page.raw, page.get_bbox()
    # One by one, since the page's text as a whole is not numbered as its characters are.
    codes = (raw.FPDFText_GetUnicode(handle, at) for at in range(text_page.count_chars()))
    characters = "".join(chr(code) if code < 0x110000 else " " for code in codes)
    x, y, flags, font = c_double(), c_double(), c_int(), create_string_buffer(256)
    matrix, first, last = raw.FS_MATRIX(), raw.FS_RECTF(), raw.FS_RECTF()
    paper, words = _Paper(page), []
    for found in _WORD.finditer(characters):
        start, text = found.start(), _tidy(found[0])
        raw.FPDFText_GetCharOrigin(handle, start, x, y)
        raw.FPDFText_GetMatrix(handle, start, matrix)
        size = abs(raw.FPDFText_GetFontSize(handle, start)) * math.hypot(matrix.c, matrix.d)
        if not (
            text and size >= _SMALLEST_PT and left <= x.value <= right and bottom <= y.value <= top
        ):
            continue
        raw.FPDFText_GetLooseCharBox(handle, start, first)
        raw.FPDFText_GetLooseCharBox(handle, found.end() - 1, last)
        if _is_white(text_page, start) and paper.is_blank(first, last):
            continue
        raw.FPDFText_GetFontInfo(handle, start, font, len(font), flags)
        # Turned so that the text runs to the right, as on a page that is printed sideways.
        turn = 1j ** -round(math.atan2(matrix.b, matrix.a) / (math.pi / 2))
        ends = [
            (complex(*corner) * turn).real
            for box in (first, last)
            for corner in ((box.left, box.top), (box.right, box.bottom))
        ]
        # A browser prints joined Arabic letters in runs, which PDFium leaves as they are seen.
        if ends[0] < ends[2] and _ARABIC.fullmatch(text):
            text = text[::-1]
        down = -(complex(x.value, y.value) * turn).imag
        is_bold = bool(_BOLD.search(font.value))
        is_fixed = bool(flags.value & _FIXED_PITCH_FLAG or _FIXED.search(font.value))
        words.append(Line(text, min(ends), max(ends), down, size, is_bold, is_fixed))
    page.close()
    return words


def _is_white(text_page: pdfium.PdfTextPage, at: int) -> bool:
    red, green, blue, alpha = c_uint(), c_uint(), c_uint(), c_uint()
    raw.FPDFText_GetFillColor(text_page.raw, at, red, green, blue, alpha)
    return min(red.value, green.value, blue.value) >= _WHITE or not alpha.value


class _Paper:
    """White words may stand on a banner or a picture, which only drawing the page shows."""

    def __init__(self, page: pdfium.PdfPage) -> None:
        self._page = page

    @cached_property
    def _drawn(self) -> pdfium.PdfBitmap:
        return self._page.render(_DRAWN_PX / max(self._page.get_size()), grayscale=True)

    def is_blank(self, *boxes: raw.FS_RECTF) -> bool:
        """Whether nothing shows in the space that these take together."""
        to_pixel = self._drawn.get_posconv(self._page).to_bitmap
        corners = [(box.left, box.top) for box in boxes] + [(b.right, b.bottom) for b in boxes]
        xs, ys = zip(*starmap(to_pixel, corners), strict=True)
        pixels, stride = self._drawn.buffer, self._drawn.stride
        across = range(max(0, min(xs)), min(max(xs), self._drawn.width))
        down = range(max(0, min(ys)), min(max(ys), self._drawn.height))
        return all(pixels[y * stride + x] >= _WHITE for y in down for x in across)


def _tidy(word: str) -> str:
    if word.isascii() and word.isprintable():
        return word
    word = word.encode("utf-16", "surrogatepass").decode("utf-16", "ignore").replace("\x02", "-")
    word = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), word)
    return unicodedata.normalize("NFC", _UNPRINTED.sub("", _SYMBOL.sub("•", word)))


def _lines(words: list[Line]) -> list[Line]:
    levels: list[list[Line]] = []
    for word in words:
        if levels and levels[-1][-1].is_level_with(word):
            levels[-1].append(word)
        else:
            levels.append([word])
    gaps = list(map(_gaps, levels))
    starts = [
        [level[0].left, *(level[at].left for at in found)]
        for level, found in zip(levels, gaps, strict=True)
    ]
    lines: list[Line] = []
    for number, level in enumerate(levels):
        around = starts[max(0, number - _NEARBY) : number] + starts[number + 1 : number + _NEARBY]
        cuts = [
            at
            for at, is_sure in gaps[number].items()
            if is_sure or any(abs(x - level[at].left) < _ALIGNED_PT for xs in around for x in xs)
        ]
        lines += (_joined(level[start:end]) for start, end in pairwise([0, *cuts, len(level)]))
    return lines


def _gaps(words: list[Line]) -> dict[int, bool]:
    """The words that may open a cell, and whether that is sure even if none is in line with it."""
    gaps = [max(b.left - a.right, a.left - b.right) / b.size for a, b in pairwise(words)]
    space = min((gap for gap in gaps if gap > 0.1), default=0)
    found = {}
    for at, gap in enumerate(gaps, 1):
        before = words[at - 1].text
        if at == 1 and MARKER.fullmatch(before) and gap < _WIDE_GAP:
            continue
        if gap > _WIDE_GAP or gap > max(_LEAST_GAP, _TIMES_A_SPACE * space):
            # Justified text may be stretched most after a stop.
            is_stretched = before.endswith(_PAUSES) and len(words) > _FEW_WORDS
            found[at] = gap > (2 * _WIDE_GAP if is_stretched else 2 * _LEAST_GAP)
        elif gap > 2 * _LEAST_GAP and len(words) < _FEW_WORDS:
            found[at] = False
    return found


def _joined(words: list[Line]) -> Line:
    main = max(words, key=lambda word: len(word.text))
    return Line(
        " ".join(word.text for word in words),
        min(word.left for word in words),
        max(word.right for word in words),
        main.y,
        round(main.size, 1),
        all(word.is_bold for word in words),
        all(word.is_fixed for word in words),
    )
