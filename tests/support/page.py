"""What a person sees of a report's page."""

from support.shared import REPOSITORY

TRAINING = REPOSITORY / "examples" / "training.graph"


def texts(page, selector):
    """Of the visible elements, with single spaces."""
    return [" ".join(text.split()) for text in page.locator(selector).filter(visible=True).all_text_contents()]


def heading(page):
    [text] = texts(page, "article h2")
    return text


def names(page, boxes):
    """As the boxes' lines spell them."""
    return ["".join(box.locator(".label").all_text_contents()) for box in page.locator(boxes).all()]


def summary(page, name):
    return " ".join(
        page.locator("#summary div", has=page.get_by_text(name, exact=True)).locator("dd").inner_text().split()
    )


def lies_in(inner, outer):
    """Both are bounding boxes."""
    spans = (("x", "width"), ("y", "height"))
    return all(
        outer[at] - 1 <= inner[at] and inner[at] + inner[size] <= outer[at] + outer[size] + 1 for at, size in spans
    )


def in_view(page, selector):
    return lies_in(page.locator(selector).first.bounding_box(), {"x": 0, "y": 0, **page.viewport_size})


def has_focus(locator):
    return locator.evaluate("element => element === document.activeElement")
