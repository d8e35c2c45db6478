"""Many short messages in one string."""


def each(texts):
    return [text.strip() for text in texts.split("|")]
