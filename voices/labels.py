"""The labels that voices are filtered by."""

GENDERS = ("female", "male", "neutral")
AGES = ("child", "young", "middle_aged", "old")
USE_CASES = ("advertisement", "characters", "conversation", "education", "narration", "news", "social_media")

# Arabic dialects by country. Codes match exactly: "eg" does not cover "eg-cairene".
_REGIONS = {
    "ae": "abudhabi alain dubai sharjah",
    "bh": "manama",
    "dz": "capital oran sahara",
    "eg": "alexandrian beheira cairene fayoum portsaid saidi",
    "iq": "baghdadi mosul najaf south",
    "jo": "ajloun ammani balqa ghor irbid karak maan mafraq north south zarqa",
    "kw": "",
    "lb": "beiruti south tripoli",
    "ly": "barqa misrata tripoli",
    "ma": "casablanca north rabat",
    "om": "batinah inland muscat",
    "ps": "central galilee gaza hebron nablus north south westbank",
    "qa": "",
    "sa": "asiri eastern hail jawf najran north qassim south",
    "sd": "central darfur khartoum",
    "sy": "aleppo damascene hauran homs idlib jazira north quneitra suwayda",
    "tn": "capital coastal inland kairouan sfax south",
    "ye": "adani hadrami north sanaani socotra south taiz tihami yafai",
}
ARABIC_DIALECTS = (
    "msa",
    "saudi-hijazi",
    "saudi-najdi",
    *("pal" if country == "ps" else country for country in _REGIONS),
    *(f"{country}-{region}" for country, regions in _REGIONS.items() for region in regions.split()),
)


def language_of(dialect: str) -> str:
    return "ar" if dialect in ARABIC_DIALECTS else dialect.partition("-")[0]
