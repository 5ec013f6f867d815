"""The index's text analyzers. They use only components that both Elasticsearch and OpenSearch have built in."""

import re
from typing import Any

# `base:form,form` for the forms that the stemmer does not conflate. Ambiguous forms (left, rose, saw) are omitted.
_IRREGULAR_FORMS = """
    analysis:analyses bacterium:bacteria beat:beaten begin:began,begun bias:biased blow:blew,blown
    bonus:bonuses break:broke,broken bring:brought build:built burn:burnt bus:buses businessman:businessmen
    buy:bought campus:campuses catch:caught child:children choose:chose,chosen coronavirus:coronaviruses
    crisis:crises criterion:criteria cry:cried deal:dealt draw:drew,drawn drive:drove,driven dry:dried
    eat:ate,eaten exceed:exceeded fall:fell,fallen feel:felt fight:fought fisherman:fishermen flee:fled
    fly:flies,flew,flown focus:focused foot:feet forbid:forbade,forbidden forget:forgot,forgotten free:freed
    freeze:froze,frozen gas:gases give:gave,given grandchild:grandchildren grow:grew,grown gunman:gunmen
    hear:heard hide:hid,hidden hold:held keep:kept knife:knives lay:laid lead:led lose:lost man:men meet:met
    mouse:mice oversee:oversaw,overseen overthrow:overthrew,overthrown pay:paid policeman:policemen
    prove:proven rebuild:rebuilt rise:risen run:ran say:said schoolchild:schoolchildren seek:sought
    sell:sold send:sent shake:shook,shaken shoot:shot show:shown sink:sank,sunk sit:sat speak:spoke,spoken
    spend:spent spokesman:spokesmen spokeswoman:spokeswomen spy:spied stand:stood steal:stole,stolen
    strike:struck succeed:succeeded sweep:swept take:took,taken teach:taught tell:told thief:thieves
    throw:threw,thrown tooth:teeth try:tried undergo:underwent,undergone understand:understood uphold:upheld
    virus:viruses wear:wore,worn wife:wives win:won withdraw:withdrew,withdrawn withhold:withheld
    woman:women write:wrote,written
"""
# The stemmer would conflate these with other words, as "used" with "US". Porter2 would not, but indexes 25% slower.
_UNSTEMMED_WORDS = """
    news useful use:uses,used,using one:ones die:dies,died,dying lie:lies,lied,lying tie:ties,tied,tying
    sue:sues,sued,suing
"""
_SYNONYM_RULES = [
    entry.replace(":", ",") for entry in (_IRREGULAR_FORMS + _UNSTEMMED_WORDS).split() if ":" in entry
]

# Each stemmer changes only its own alphabet, so one chain serves English and Russian. `light_russian` conflates the
# cases of a noun, and the lemmas field covers other forms. Every filter here runs on every word of every article.
_STEMMING_FILTERS = ["cjk_width", "lowercase", "possessive_english", "unstemmed", "english", "light_russian"]

ANALYSIS_SETTINGS: dict[str, Any] = {
    "filter": {
        **{
            stemmer: {"type": "stemmer", "language": stemmer}
            for stemmer in ("possessive_english", "english", "light_russian")
        },
        "unstemmed": {"type": "keyword_marker", "keywords": re.findall(r"\w+", _UNSTEMMED_WORDS)},
        "irregular": {"type": "synonym", "synonyms": _SYNONYM_RULES},
    },
    "analyzer": {
        "news": {"tokenizer": "standard", "filter": [*_STEMMING_FILTERS, "cjk_bigram"]},
        "news_query": {"tokenizer": "standard", "filter": [*_STEMMING_FILTERS, "irregular", "cjk_bigram"]},
        "thai_words": {"tokenizer": "thai", "filter": ["lowercase", "decimal_digit"]},
        "lemmas": {"tokenizer": "whitespace", "filter": ["lowercase"]},
    },
}
