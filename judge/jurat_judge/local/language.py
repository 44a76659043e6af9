"""Tells whether a text is in a language that the model reads poorly."""

from collections.abc import Sequence

from jurat_judge.local.encoding import Encoder

_ENGLISH = frozenset("the and of to is are was were has have it that with for not you".split())
# The vocabulary knows many whole words of Spanish, French, Portuguese, Italian, German and Dutch.
_NEIGHBOURS = frozenset(
    "de del el la las los en es un una por para que con se su y le les des du est et une pas pour"
    " dans sur vous ne à da é em um uma não com di il che non è sono della der die das und ist"
    " nicht ein eine mit von den zu für im sie het een van niet".split()
)


def is_foreign(words: Sequence[str], encoder: Encoder, least: int) -> bool:
    """It takes at least `least` telling words."""
    letters = [character for word in words for character in word if character.isalpha()]
    if sum(not letter.isascii() for letter in letters) > len(letters) / 3:
        return True
    bare = [word.rstrip(".,") for word in words]
    neighbours = sum(word.lower() in _NEIGHBOURS for word in bare)
    english = sum(word.lower() in _ENGLISH for word in bare)
    # The vocabulary holds nearly every English word whole.
    plain = {word for word in bare if word.isalpha() and word.islower() and len(word) > 3}
    split = sum(encoder.count(word) > 1 for word in plain)
    return neighbours >= max(english + 1, least) or split >= max(0.4 * len(plain), least)
