"""What is known of the hub's voices beyond its own list, mostly from their model cards."""

DEFAULT_VOICE = "en_US-ljspeech-medium"

# First in their languages, in this order, each with the licence of the recordings it was trained on.
PREFERRED = {
    DEFAULT_VOICE: "public domain",
    "en_US-kristin-medium": "public domain",
    "en_US-ljspeech-high": "public domain",
    "ar_JO-clartts-medium": "CC-BY-4.0",
    "de_DE-thorsten-medium": "CC0-1.0",
    "es_ES-davefx-medium": "CC0-1.0",
    "fr_FR-siwis-medium": "CC-BY-4.0",
    "it_IT-serena-medium": "CC-BY-4.0",
    "nl_NL-pim-medium": "CC0-1.0",
    "pl_PL-gosia-medium": "CC0-1.0",
    "pt_BR-faber-medium": "CC0-1.0",
    "ru_RU-dmitri-medium": "CC0-1.0",
    "sv_SE-nst-medium": "CC0-1.0",
}

# By the voice's name, where the name itself or the description of its recordings says so.
GENDERS = {
    **dict.fromkeys(
        ["ljspeech", "kristin", "siwis", "hfc_female", "southern_english_female", "aegis_female"], "female"
    ),
    **dict.fromkeys(
        ["clartts", "thorsten", "thorsten_emotional", "hfc_male", "northern_english_male"], "male"
    ),
}

# The list does not say how a voice reads text, and a voice should be refused before it is downloaded.
PHONEMIZERS = {
    "ja_JP-hi_fi_captain-medium": "japanese",
    "lt_LT-ingute-medium": "lithuanian",
    "lt_LT-reginute1-medium": "lithuanian",
    "th_TH-tsync2-medium": "thai",
    "zh_CN-chaowen-medium": "pinyin",
    "zh_CN-xiao_ya-medium": "pinyin",
}
INCLUDED_PHONEMIZERS = ("espeak", "text", "hebrew")
