import re

import pytest

from ruletree.document import Joined, say
from ruletree.render.environment import TEMPLATES
from ruletree.render.i18n import catalogue, languages, plain, read_entries


def own_entries(language):
    files = (TEMPLATES / "wording" / language).glob("*.toml")
    return {key: text for path in files for key, text in read_entries(path).items()}


def places(text, ending=r"\}"):
    return set(re.findall(r"\{(\w+)" + ending, re.sub(r"\$[^$]+\$", "", text)))


@pytest.mark.parametrize("language", sorted(set(languages()) - {"en"}))
def test_every_language_says_all_that_english_says(language):
    english, other = own_entries("en"), own_entries(language)
    assert other.keys() == english.keys()
    assert [
        key
        for key in english
        if not places(english[key]) <= places(other[key]) <= places(english[key], "[:}]")
    ] == []


def test_a_count_picks_the_form_of_a_word():
    assert plain(say("derive.branches.count", count=1), "en") == "1 row"
    assert plain(say("derive.branches.count", count=1200), "en") == "1,200 rows"


def test_markup_in_the_users_text_is_not_read():
    spans = catalogue("en").spans(say("derive.candidate", column="**a** $b$ {column}"))
    assert [span.text for span in spans] == ["Splitting on **a** $b$ {column}"]


def test_lists_take_the_languages_comma():
    assert [plain(Joined(["a", "b"]), language) for language in ("en", "zh")] == ["a, b", "a、b"]


def test_wording_under_a_key_of_the_first_release_still_applies(tmp_path):
    (tmp_path / "wording" / "en").mkdir(parents=True)
    (tmp_path / "wording" / "en" / "ours.toml").write_text('[audit.method]\ngaps_text = "Ask us."')
    assert catalogue("en", tmp_path).plain(say("audit.method.gaps_text")) == "Ask us."
