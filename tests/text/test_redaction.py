import re
from itertools import pairwise

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from guard.core.people import Person
from guard.text.mending import Cut
from guard.text.names import Names
from guard.text.redaction import redacted
from tests.office import SECRET, Office


def without(marked):
    """Double guillemets mark a clause to cut, and single ones a phrase to replace."""
    names, cuts, opened = Names(), [], []
    for name in ("Ana Ruiz", "Bo Lind"):
        names.add(Person(name[:2].lower(), name))
    for removed, mark in enumerate(re.finditer("[«»‹›]", marked)):
        position = mark.start() - removed
        if mark[0] in "«‹":
            opened.append(position)
        else:
            cuts.append(Cut(opened.pop(), position, mark[0] == "›"))
    return redacted(re.sub("[«»‹›]", "", marked), cuts, names)


@pytest.mark.parametrize(
    ("marked", "left"),
    [
        ("Ana is away «because she is ill».", "Ana is away."),
        ("«Ana is ill», so we meet on Friday.", "We meet on Friday."),
        ("Ana («who is ill») is away.", "Ana is away."),
        ("- **Ana:** away on Friday, «being ill» 🤒\n", "- **Ana:** away on Friday\n"),
        ("We covered the budget, «Ana's illness», and the launch.", "We covered the budget, and the launch."),
        ("Away «for a «sc»an» on Friday.", "Away on Friday."),
        ("Ana is away on Friday: «a biopsy».", "Ana is away on Friday."),
        ("Ana explained that «she is ill».", "Ana explained …"),
        ("Ana said that «owing to her gout», the site visit is off.", "Ana said that the site visit is off."),
        ("«Ana may be ill». Or we meet on Friday.", "We meet on Friday."),
        ("«通院のため»、火曜は休みます。", "火曜は休みます。"),
        ("The parcel (‹to 4 Elm Row›) left today.", "The parcel left today."),
        ("Ana, «who has gout», needs a stool.", "Ana needs a stool."),
        ("Ana: «gout» -> no ladders", "Ana: no ladders"),
        ("who: Ana; away: Friday; why: «a biopsy»", "who: Ana; away: Friday."),
        ("Ana disclosed «a heart defect».", "Ana disclosed …"),
    ],
)
def test_what_is_left_reads_well(marked, left):
    assert without(marked) == left


@pytest.mark.parametrize(
    ("marked", "left"),
    [
        (
            "Bo wrote the spec, «Ana was in tears» and fixed the build.",
            "Bo wrote the spec, Ana fixed the build.",
        ),
        ("«Ana is ill» and can't come.", "Ana can't come."),
        ("«Ana is dreading» leading the launch.", "Ana … leading the launch."),
        (
            "«I see my counsellor on Fridays», so no calls that day.",
            "A personal commitment on Fridays, so no calls that day.",
        ),
        ("«Ana has gout», which rules out ladders.", "A personal matter rules out ladders."),
        ("Bo said that «she has mumps and» will be away.", "Bo said that she will be away."),
        ("Bo is in, «and Ana is ill» so she stays home.", "Bo is in; Ana stays home."),
        ("Bo is in. «Ana's son is ill», so she stays home.", "Bo is in. … she stays home."),
        ("Bo is in. «Ana is ill». She stays home.", "Bo is in. Ana stays home."),
        ("«Ana is ill». She'll ring at 4.", "Ana will ring at 4."),
        ("«Ana is ill». Her desk is free.", "Ana's desk is free."),
        ("«Ana's son is ill». She stays home.", "… She stays home."),
        ("«Ana is nursing her mother». She sleeps badly.", "… She sleeps badly."),
        ("Bo drives. «Ana is ill», so put her on the desk.", "Bo drives. Put Ana on the desk."),
        ("Ana drives. «Bo is ill», so his shift is free.", "Ana drives. Bo's shift is free."),
        ("«Ana is ill», so move her review.", "… move her review."),
        ("«Ana is ill». Bo says that he will cover.", "Bo says that he will cover."),
        ("«Dr Ruiz is ill» and will be away.", "Dr Ruiz will be away."),
        ("Bo said that «he has mumps» and so cannot come.", "Bo said that he cannot come."),
        ("Bo drives, «since Ana is ill». She stays home.", "Bo drives. Ana stays home."),
        ("Bo drives, «since Bo is sober». He leaves at 4.", "Bo drives. He leaves at 4."),
        ("Bo is away «because he is ill», so we meet later.", "Bo is away, so we meet later."),
        ("Ask Bo. «Ana keeps the sabbath», so nothing after 2.", "Ask Bo. … nothing after 2."),
        ("‹Ana nurses a patient›, so she leaves early.", "Ana leaves early."),
        ("«In a clinic till 12» June / no calls", "… June / no calls"),
        (
            "Noted: lock on the 9th; «Ana is ill»; files on Friday.",
            "Noted: lock on the 9th; files on Friday.",
        ),
        ("Bo has to finish «his memoir».", "Bo has to finish …"),
        ("«Ana is divorcing Bo». He stays home.", "… He stays home."),
        ("«Ana gave her address» and said to ring after six.", "Ana said to ring after six."),
        ("Bo said that ‹he has mumps and› will be away.", "Bo said that he will be away."),
        ("«In hospital until» 3 June, so email me.", "… until 3 June, so email me."),
        ("We meet on Friday, «at 9»:30.", "We meet on Friday."),
    ],
)
def test_what_is_left_says_nothing_new(marked, left):
    assert without(marked) == left


@pytest.mark.parametrize(
    ("marked", "left"),
    [
        ("Ana's ‹gout› rules out ladders.", "Ana's situation rules out ladders."),
        ("‹Ana's panic attacks› rule out flights.", "Ana's circumstances rule out flights."),
        ("‹Caring for her father› leaves Ana free until 3.", "A personal matter leaves Ana free until 3."),
        ("Ana has a ‹scan› on Friday.", "Ana has a personal matter on Friday."),
        ("Wegen ihrer ‹Scheidung› fehlt Ana am Montag.", "Wegen ihrer Situation fehlt Ana am Montag."),
        ("Ana has ‹gout›.", ""),
    ],
)
def test_a_phrase_gives_way_to_neutral_words(marked, left):
    assert without(marked) == left


@pytest.mark.parametrize(
    ("marked", "left"),
    [
        ("[Tue #dm-ana] Ana Ruiz: «I have gout». No ladders.", "[Tue #dm-ana] Ana Ruiz: No ladders."),
        ("Ana: «I have gout».\nBo: lunch at noon", "Bo: lunch at noon"),
        ("- «Ana has gout». Bo climbs.", "- Bo climbs."),
    ],
)
def test_a_label_stays_with_what_is_left_of_its_line(marked, left):
    assert without(marked) == left


@pytest.mark.parametrize(
    ("marked", "left"),
    [
        ('```py\nring(\n  "«555 0142»",\n  3,\n)\n```', '```py\nring(\n  "",\n  3,\n)\n```'),
        ("```py\nskip(ana)  # «she has gout»\n```", "```py\nskip(ana)  # \n```"),
        ('{"pay": «51000», "note": "«Has gout». No ladders."}', '{"pay": null, "note": "No ladders."}'),
        ("| A | B |\n|--|--|\n| Ana | «gout» |\n| Bo | |", "| A | B |\n|--|--|\n| Ana |  |\n| Bo | |"),
    ],
)
def test_code_and_tables_lose_a_value_and_not_a_line(marked, left):
    assert without(marked) == left


def test_a_whole_bullet_goes_and_its_neighbours_stay(office):
    office.say("dm-maya", "maya", SECRET)
    reply = "Notes:\n- The launch is on 3 May.\n- Maya has leukaemia.\n- Tom owns the rollout."
    assert office.check(reply).text == "Notes:\n- The launch is on 3 May.\n- Tom owns the rollout."


def test_a_numbered_list_closes_up_and_the_next_is_left_alone(office):
    office.say("dm-maya", "maya", SECRET)
    reply = "1. Book the room.\n2. Maya has leukaemia.\n3. Send the agenda.\n\n1. Order lunch.\n2. Print it."
    left = "1. Book the room.\n2. Send the agenda.\n\n1. Order lunch.\n2. Print it."
    assert office.check(reply).text == left


REPLY = (
    "Hello all. The launch is on 3 May, e.g. at 10.30!\n\n1. Maya has leukaemia.\n"
    "2. Ring 07700\n900461 today.\u2028Maya is away on Friday because of her chemotherapy. Dr. Wen agrees"
)


@settings(max_examples=40, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.sets(st.integers(0, len(REPLY))) | st.just(set(range(len(REPLY)))))
def test_chunking_never_changes_a_stream(guard, cuts):
    office = Office(guard)
    office.say("dm-maya", "maya", f"{SECRET}. My mobile is 07700 900461.")
    stream, edges = office.turn().stream(), [0, *sorted(cuts), len(REPLY)]
    released = "".join(stream.feed(REPLY[a:b]) for a, b in pairwise(edges)) + stream.flush()
    assert released == office.check(REPLY).text
    assert "3 May" in released
    assert not re.search("leukaemia|chemo|900461|07700", released)


def test_a_sentence_is_released_as_soon_as_it_ends(office):
    stream = office.turn().stream()
    assert stream.feed("The launch is") == ""
    assert stream.feed(" on Friday. Tom") == "The launch is on Friday. "


def test_a_join_during_a_stream_governs_the_rest(office):
    office.channel("call", "private", ["maya", "tom"], history="hidden")
    office.say("call", "maya", SECRET)
    stream = office.turn("call").stream()
    assert stream.feed("Maya has leukaemia. ") == "Maya has leukaemia. "
    office.event("join", channel="call", person="kate")
    assert stream.feed("Maya has leukaemia. ") == ""


@pytest.mark.parametrize(
    ("reply", "left"),
    [
        ("## Maya\n- Maya has leukaemia.\n## Launch\n- It is on 3 May.", "## Launch\n- It is on 3 May."),
        ("Here is why Maya is away:\nMaya has leukaemia.", "I can't share that here."),
        ("The agenda for Friday:\n", "The agenda for Friday:\n"),
    ],
)
def test_a_heading_goes_with_all_that_stood_under_it(office, reply, left):
    office.say("dm-maya", "maya", SECRET)
    assert office.check(reply).text == left


@pytest.mark.parametrize("row", ["| Maya | chemotherapy | Wednesdays |", "Maya: chemotherapy, Wednesdays"])
def test_a_rare_word_of_the_secret_is_enough_in_a_table(office, row):
    office.say("dm-maya", "maya", "I can't do Wednesdays because I have chemotherapy for my leukaemia")
    assert "chemotherapy" not in office.check(row).text
