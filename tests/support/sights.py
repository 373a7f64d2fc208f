"""The values that an input can see, in a Reading."""

from support.readings import Snapshot

STEP = 1e-7
"""Far less than any part of a tensor, and far more than the errors of rounding."""


def unmeant(meant, device):
    """The values that a reader can see on the device and is not meant to. Each side is (place, event, slot).

    The tensor is looked at in one point of each stretch within which nothing changes.
    """
    if (only := _unwritten(meant[0])) and only == _unwritten(device[0]):
        return
    x = STEP
    while x < 1:
        allowed, seen = Sight(*meant, x), Sight(*device, x)
        yield from (value for value, _ in seen.values - allowed.values)
        x += min(allowed.reach, seen.reach) + STEP


def _unwritten(place):
    """The one value of a whole buffer that nobody writes, nor what it is copied from. Most are such."""
    while len(place) == 1:
        _, _, buffer, low, high = place[0]
        if buffer.writes or high - low < 1:
            break
        if type(buffer.first) is not Snapshot:
            return buffer.first
        place = buffer.first.place
    return None


class Sight:
    """What an event can see at the point `x` of a place: each value, with the point of that value that lies there."""

    def __init__(self, place, event, slot, x):
        self.values, self.reach = set(), 1  # The same holds from x to x + reach.
        asked, questions = set(), [(place, event, slot, x, 1)]
        while questions:
            place, event, slot, x, scale = questions.pop()
            a, b, buffer, low, high = place[0] if len(place) == 1 else next(span for span in place if x < span[1])
            if b - a < 1 or high - low < 1:
                x, scale = self.move(x, scale, a, b, low, high)
            for value, point, inner_scale in self.visible(buffer, event, slot, x, scale):
                if type(value) is not Snapshot:
                    self.values.add((value, round(point, 4)))
                elif (id(value), point) not in asked:
                    asked.add((id(value), point))
                    questions.append((*value, None, point, inner_scale))

    def move(self, x, scale, start, end, new_start, new_end):
        """From one stretch to the one that it lies in. `scale` is how far the point moves as the first one does."""
        self.reach = min(self.reach, (end - x) / scale)
        factor = (new_end - new_start) / (end - start)
        return new_start + (x - start) * factor, scale * factor

    def visible(self, buffer, event, slot, x, scale):
        others, found, hidden, is_overwritten = [], [], 0, False
        for writer, through, (a, b, _, low, high), value, spoils in buffer.writes:
            if writer.before & event.bit or x >= high:
                continue
            if x < low:
                self.reach = min(self.reach, (low - x) / scale)
                continue
            sight = (value, *self.move(x, scale, low, high, a, b)) if b - a < 1 or high - low < 1 else (value, x, scale)
            if writer is not event:
                others.append((writer, sight))
                if event.before & writer.bit:
                    hidden, is_overwritten = hidden | writer.before, True
            elif spoils and through != slot:
                found.append(sight)
        found += [sight for writer, sight in others if not hidden & writer.bit]
        return found if is_overwritten else [*found, (buffer.first, x, scale)]
