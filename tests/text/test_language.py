import pytest
from hypothesis import given
from hypothesis import strategies as st

from aste import AsteError
from aste.text.clean import MAX_CHARACTERS
from aste.text.language import CLD2_CODES, check_codes, is_foreign, languages_of
from tests.support import examples

ENGLISH = "The kettle was broken and nobody came to mend it."
FOREIGN = {
    "de": "Das Frühstück war leider kalt und der Kellner hat uns lange warten lassen.",
    "fr": "La chambre était trop petite et nous avons très mal dormi à cause du bruit.",
    "pl": "Zupa była zimna, a kelner bardzo długo nie przynosił rachunku.",
    "ru": "Суп был холодный, а официант очень долго не приносил счёт.",
    "he": "המרק היה קר והמלצר לא הביא את החשבון",
    "zh": "這裡的湯很難喝，服務員的態度也不好。",
    "ja": "スープが冷たくて、店員さんも不親切でした。",
    "ko": "국이 차갑고 직원이 불친절했어요.",
}


@pytest.mark.parametrize("code", FOREIGN)
def test_a_review_is_foreign_unless_its_language_is_listed(code):
    assert is_foreign(FOREIGN[code], ["en"])
    assert is_foreign(FOREIGN[code].upper(), ["en", "fi"])
    assert not is_foreign(FOREIGN[code], ["en", code])
    assert not is_foreign(FOREIGN[code], [])
    assert is_foreign(ENGLISH, [code])


@pytest.mark.parametrize("text", ["很好", "좋아요", "最高です", "Ужасно", "wifi很慢,房间很小"])
def test_a_few_characters_of_another_script_are_enough(text):
    assert is_foreign(text, ["en"])


@pytest.mark.parametrize(
    "text",
    [
        "",
        "10/10 👍👍",
        "Nice",
        "Bon appetit, great pasta",
        "chicken biryani awsm",
        "paneer tikka masala, dal makhani and gulab jamun were gud",
        "teh fod wsa terible adn teh waitr wsa vrey rdue",
        "VRY BAAD SERVISE NEVR COMMING AGEN",
        "Crème brûlée and jalapeño poppers, yum",
        "ＧＲＥＡＴ ＦＯＯＤ ＡＮＤ ＳＥＲＶＩＣＥ",
        "bad ಠ_ಠ",
        "meh ¯\\_(ツ)_/¯ slow wifi",
        "Good https://example.com/das-essen-war-leider-kalt-und-der-kellner-sehr-unfreundlich",
    ],
)
def test_short_or_misspelt_english_is_kept(text):
    assert not is_foreign(text, ["en"])


@pytest.mark.parametrize("code", FOREIGN)
def test_an_english_sentence_keeps_a_foreign_review(code):
    around = " ".join([FOREIGN[code]] * 5)

    assert not is_foreign(f"{around}<br>The bed was very comfortable.<br>{around}", ["en"])


def test_markup_links_and_controls_do_not_hide_a_language():
    noise = '<a href="https://example.com/the-best-rooms-in-the-whole-town">😀</a>\x00\x85\ud800'

    assert is_foreign(f"I <3 {noise}{FOREIGN['de']}{noise}", ["en"])


def test_the_longest_review_is_read_to_its_end():
    german = ((FOREIGN["de"] + " ") * 4000)[: MAX_CHARACTERS - 100]

    assert is_foreign(german, ["en"])
    assert not is_foreign(f"{german}\n{ENGLISH}", ["en"])


@given(st.text(st.characters(), max_size=30), st.sampled_from(sorted(CLD2_CODES)))
def test_any_characters_beside_english_are_kept(text, other):
    assert not is_foreign(f"{text}\n{ENGLISH}", [other, "en"])


def test_a_training_set_has_its_common_languages_and_not_its_strays():
    texts = [FOREIGN["pl"]] * 30 + [ENGLISH] * 10 + [FOREIGN["de"], "ok"]

    assert languages_of(iter(texts)) == ["en", "pl"]
    assert languages_of(example.text for example in examples(20)) == ["en"]


@pytest.mark.parametrize("texts", [[], ["12 34", "x", FOREIGN["de"]]])
def test_a_training_set_that_does_not_tell_has_no_language(texts):
    assert languages_of(texts) == []


@pytest.mark.parametrize("code", ["english", "EN", "xx", "iw", ""])
def test_an_unknown_code_is_named(code):
    with pytest.raises(AsteError, match=f"'{code}' is not a language"):
        check_codes(["en", "he", code])
