"""Which photos of a copy are used: derived fields, the subset, and duplicates."""

from collections import Counter

from crc3d.data.faces import Photo
from crc3d.data.listing import Record, counted, some_of
from crc3d.data.patterns import comparable
from crc3d.data.spec import Derived, Subset


def complete_fields(records: list[Record], rules: list[Derived]) -> None:
    """Gives each record its `shot`, as a plain number where it is one, and the derived fields."""
    positions: Counter[str] = Counter()
    for record in records:
        positions[record.subject] += 1
        shot = record.fields.get("shot") or str(positions[record.subject])
        record.fields["shot"] = str(int(shot)) if shot.isdecimal() else shot
    for rule in rules:
        table = {comparable(str(old)): new for new, olds in rule.values.items() for old in olds}
        for record in records:
            if rule.name in record.fields or rule.source not in record.fields:
                continue
            source = comparable(record.fields[rule.source])
            if source in table:
                record.fields[rule.name] = table[source]
            elif not table and isinstance(source, float):
                record.fields[rule.name] = f"{abs(source) + rule.offset:g}"


def take_subset(records: list[Record], subset: Subset) -> tuple[list[Record], list[str]]:
    """The subset, and what the copy lacks of it, each as a phrase such as "camera c22"."""
    lacking = []
    for name, values in subset.where.items():
        if not any(name in record.fields for record in records):
            lacking.append(f"the {name} of each image")
            continue
        wanted = {comparable(value): value for value in map(str, values)}
        records = [record for record in records if _value(record, name) in wanted]
        present = {_value(record, name) for record in records}
        if absent := [value for key, value in wanted.items() if key not in present]:
            lacking.append(f"{name} {', '.join(absent)}")
    if subset.shots is not None:
        records = _first_shots(records, subset.shots, subset.per)
        if not records:
            lacking.append(f"people with {counted(subset.shots)}")
    if subset.people is not None:
        people = set(list(dict.fromkeys(record.subject for record in records))[: subset.people])
        records = [record for record in records if record.subject in people]
        if 0 < len(people) < subset.people:
            lacking.append(f"{subset.people - len(people)} of the {subset.people} people")
    return records, lacking


def without_duplicates(photos: list[Photo], keep: bool) -> tuple[list[Photo], list[str]]:
    """Of pixel-identical photos the first stays. Two boxes in one image are two photos."""
    firsts: dict[object, Photo] = {}
    copies = [
        (photo, first)
        for photo in photos
        if (first := firsts.setdefault((photo.digest, photo.box), photo)) is not photo
    ]
    if not copies:
        return photos, []
    details = [f"such as {copies[0][0].name}, a copy of {copies[0][1].name}"]
    if crossed := sum(photo.subject != first.subject for photo, first in copies):
        details.append(f"{crossed:,} under another person's name")
    note = f"{counted(len(copies), 'pixel-identical duplicate')} ({'; '.join(details)})"
    if keep:
        return photos, [f"Kept {note}."]
    kept = list(firsts.values())
    remaining = {photo.subject for photo in kept}
    gone = list(dict.fromkeys(p.subject for p, _ in copies if p.subject not in remaining))
    note = f"Dropped {note}"
    if gone:
        note += f", which leaves {counted(len(remaining), 'person')} (without {some_of(gone)})"
    return kept, [f"{note}; duplicates=keep keeps them."]


def _value(record: Record, name: str) -> float | str:
    return comparable(record.fields.get(name, ""))


def _first_shots(records: list[Record], shots: int, per: str | None) -> list[Record]:
    groups: dict[tuple[str, str | None], list[Record]] = {}
    for record in records:
        groups.setdefault((record.subject, record.fields.get(per or "")), []).append(record)
    full = (group for group in groups.values() if per or len(group) >= shots)
    chosen = {record for group in full for record in group[:shots]}
    return [record for record in records if record in chosen]
