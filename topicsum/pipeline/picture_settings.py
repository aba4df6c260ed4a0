"""The thresholds for images and video. A match is the image-text model's cosine, from about −0.1 to 0.2."""

from pydantic import PositiveFloat, PositiveInt

from topicsum.common.settings import Settings


class PictureSettings(Settings):
    frames_a_minute: PositiveInt = 8
    most_frames: PositiveInt = 24
    """The distinct frames of a video that the model looks at. A shorter video gets a minute's."""
    least_passages: PositiveInt = 4
    most_passages: PositiveInt = 12
    """The passages that it reads for one picture, by their estimated match. A video gets one more for each frame."""
    promising_above: float = 0.0
    """The estimated match that makes a further passage worth reading."""
    likely_above: float = 0.02
    """The one that makes a summary's sentence worth reading."""
    certain_above: float = 0.09
    """The match at which the search for a better passage ends."""
    related_above: float = 0.045
    """The match that a picture needs to steer. In another language than English, an estimate over `likely_above`."""
    shows_above: float = 0.07
    """The match that a picture needs to be shown beside a sentence."""
    reach_words: PositiveFloat = 30
    """Salience falls to about a third this far from the pictured passage."""

    least_words: PositiveInt = 5
    """A picture with this many words steers by them, and not by its looks."""
    frames_read: PositiveInt = 3
    """The most frames of one side that OCR reads."""
    speech_seconds: PositiveFloat = 120
    speech_pieces: PositiveInt = 3
    """A side's speech is written down for this long, and steers in this many pieces."""

    figure_words_found: float = 0.5
    """The share of a picture's words that a document has, if the picture is one of its own figures."""
    figure_lead: float = 0.75
    """How much of them the figure's paragraphs hold, at least, against the best paragraph that cites no figure."""
