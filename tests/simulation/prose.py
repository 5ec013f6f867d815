"""Seeded English news prose. Articles share their common words, as real ones do, and no two share a paragraph."""

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_ROLES = """mayor engineer teacher inspector farmer surgeon judge economist pilot curator coach minister treasurer
    architect nurse prosecutor geologist librarian contractor historian""".split()  # noqa: SIM905
_NOUNS = """bridge harbor clinic school budget railway festival museum reservoir factory airport stadium pipeline
    market library highway orchard theater vaccine contract election pension tunnel forest laboratory warehouse
    ferry tariff permit archive canal refinery campus shelter turbine harvest auction satellite quarry lease
    subsidy verdict merger timetable sewer vineyard prison mural dam tram bakery brewery cemetery depot
    embassy foundry gallery hostel island kindergarten lighthouse mine nursery observatory pharmacy""".split()  # noqa: SIM905
_VERBS = """approved rejected delayed inspected expanded reopened financed criticized defended abandoned audited
    rebuilt sold suspended announced surveyed restored cancelled reviewed insured leased relocated""".split()  # noqa: SIM905
_ADJECTIVES = """new disputed northern temporary costly historic regional damaged public private coastal unfinished
    modern rural flooded crowded vacant central eastern smaller revised aging""".split()  # noqa: SIM905
_SENTENCE_TEMPLATES = [
    "{person}, a {role} from {town}, {verb} the {adjective} {subject} after {number} days of talks about the {noun}.",
    "The {adjective} {noun} in {town} was {verb} along with the {subject}, according to {person}.",
    '"We have {verb} the {noun}, and the {subject} is next," said {person}, who has worked as a {role} in {town}.',
    "About {number} residents of {town} signed a letter on the {subject}, which a {role} {verb} with the {noun}.",
    "It is not yet clear whether the {adjective} {subject} will be {verb} before the {noun} in {town}.",
    "Records show that {person} {verb} a {adjective} {noun} for {number} thousand dollars, close to the {subject}.",
    "A {role} told {person} that the {subject} had been {verb} twice, once because of the {adjective} {noun}.",
    "In {town}, where the {noun} employs {number} people, the {adjective} {subject} was {verb} without a vote.",
    "Opponents of the {subject} say that {person} should have {verb} the {adjective} {noun} much earlier.",
    "The office of the {role} {verb} {number} claims over the {noun}, most of them from {town}.",
]


class ArticleWriter:
    """Writes the title and the paragraphs of one article, about its own people, town and subject, from `rng`."""

    def __init__(self, rng):
        self._rng = rng
        self._people = [f"{generate_name(rng)} {generate_name(rng)}" for _ in range(3)]
        self._town = generate_name(rng)
        self._subject = rng.choice(_NOUNS)

    def generate_title(self):
        """Return a headline that names the town and the subject."""
        role, verb, adjective = map(self._rng.choice, (_ROLES, _VERBS, _ADJECTIVES))
        return f"{self._town} {role} {verb} the {adjective} {self._subject}"

    def generate_paragraph(self):
        """Return two or three sentences."""
        templates = self._rng.sample(_SENTENCE_TEMPLATES, self._rng.randint(2, 3))
        return " ".join(map(self._fill_template, templates))

    def _fill_template(self, template):
        choose = self._rng.choice
        return template.format(
            person=choose(self._people),
            town=self._town,
            subject=self._subject,
            role=choose(_ROLES),
            noun=choose(_NOUNS),
            verb=choose(_VERBS),
            adjective=choose(_ADJECTIVES),
            number=self._rng.randint(11, 900),
        )


def generate_name(rng):
    """Return a capitalized name of three or four syllables from `rng`."""
    return "".join(rng.choices(_SYLLABLES, k=rng.randint(3, 4))).title()
