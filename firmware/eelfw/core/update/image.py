"""An image that arrives word by word, in any order. One part at a time waits in RAM."""

from ..can.frame import Frame

WORD_BYTES = 4
GROUP_WORDS = 24  # as many as one UpdateGaps tells of
PART_WORDS = 4096  # 16 kB: a whole slot would not fit the heap
_FIRST_BYTE = 4  # of the word, in its frame


class Image:
    def __init__(self) -> None:
        self.part = bytearray(PART_WORDS * WORD_BYTES)
        self.first_word = 0  # of this part
        self.part_words = 0
        self.missing_words = 0
        self.gaps = [0] * (PART_WORDS // GROUP_WORDS + 1)  # a bit for each missing word
        self._words = 0

    def begin(self, words: int) -> None:
        self._words = words
        self.next_part()

    def next_part(self) -> bool:
        """False if there is none."""
        self.first_word += self.part_words
        self.missing_words = self.part_words = min(self._words - self.first_word, PART_WORDS)
        for at in range(0, self.part_words, GROUP_WORDS):
            self.gaps[at // GROUP_WORDS] = (1 << min(GROUP_WORDS, self.part_words - at)) - 1
        return self.part_words > 0

    def add(self, word: int, frame: Frame) -> None:
        """A repeat is ignored, and so is a word of another part."""
        at = word - self.first_word
        if not 0 <= at < self.part_words:
            return
        group, bit = at // GROUP_WORDS, 1 << at % GROUP_WORDS
        if self.gaps[group] & bit:
            for i in range(WORD_BYTES):
                self.part[at * WORD_BYTES + i] = frame.data[_FIRST_BYTE + i]
            self.gaps[group] ^= bit
            self.missing_words -= 1
