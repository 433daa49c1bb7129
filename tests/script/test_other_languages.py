# ruff: noqa: E501 - one case a line
import pytest

from speech.script.languages import READ_IN_FULL
from speech.script.plan import plan
from tests.script.cases import pairs, readings

CASES = {
    "de": """
Wir brauchen 12 Stühle für die Gäste. => Wir brauchen zwölf Stühle für die Gäste.
Das kostet 1 € oder 1.234,56 €. => Das kostet ein Euro oder eintausendzweihundertvierunddreißig Euro und sechsundfünfzig Cent.
Es sind 2,5 Mio. Euro, also 19 %. => Es sind zwei Komma fünf Millionen Euro, also neunzehn Prozent.
Am 3. Oktober 1990 kam der 2. Zug. => Am dritten Oktober neunzehnhundertneunzig kam der zweite Zug.
Um 14:30 Uhr sind es z. B. -3 °C. => Um vierzehn Uhr dreißig sind es zum Beispiel minus drei Grad Celsius.
Wir haben 1 Katze und 1500 Fische. => Wir haben eine Katze und eintausendfünfhundert Fische.
""",
    "fr": """
Le billet coûte 14,50 €. => Le billet coûte quatorze euros et cinquante centimes.
La maison coûte 2 000 000 €. => La maison coûte deux millions d'euros.
Il y a 21 personnes et 71 chats. => Il y a vingt et une personnes et soixante et onze chats.
M. Roy part le 1er mai à 14h30. => Monsieur Roy part le premier mai à quatorze heures trente.
Au XIXe siècle, c'est 3,5 %. => Au dix-neuvième siècle, c'est trois virgule cinq pour cent.
""",
    "es": """
Cuesta 21 € o 21.000 euros. => Cuesta veintiún euros o veintiún mil euros.
Hay 200 personas, 1 libro y 31 días. => Hay doscientas personas, un libro y treinta y un días.
El Sr. Paz ganó $2,5 millones. => El señor Paz ganó dos coma cinco millones de dólares.
Es el 21 % del 3.º piso. => Es el veintiuno por ciento del tercer piso.
""",
    "it": """
Il biglietto costa 1 € o 23,50 €. => Il biglietto costa un euro o ventitré euro e cinquanta centesimi.
Sono il 15% di 1.000 persone. => Sono il quindici per cento di mille persone.
Parte il 1° maggio alle 9:30. => Parte il primo maggio alle nove e trenta.
""",
    "pt": """
Custa R$ 1.234,56. => Custa mil duzentos e trinta e quatro reais e cinquenta e seis centavos.
São 2 pessoas, 200 casas e 2 dias. => São duas pessoas, duzentas casas e dois dias.
O preço é R$ 2 milhões. => O preço é dois milhões de reais.
""",
    "ru": """
Это 521 ₽, 2 $ и 11 руб. => Это пятьсот двадцать один рубль, два доллара и одиннадцать рублей.
Он взял 2 книги, 1 ручку и 1 окно. => Он взял две книги, одну ручку и одно окно.
Около 5 км с 3 друзьями. => Около пяти километров с тремя друзьями.
В 1961 году, 12 апреля. => В тысяча девятьсот шестьдесят первом году, двенадцатого апреля.
Это 3,5 млн рублей. => Это три целых пять десятых миллиона рублей.
Я купил iPhone 15. => Я купил iPhone пятнадцать.
""",
    "ar": """
لدي ٣ كتب و5 سيارات. => لدي ثلاثة كتب وخمس سيارات.
السعر $200 فقط. => السعر مائتا دولار فقط.
السعر ٥ ر.س فقط. => السعر خمسة ريالات فقط.
زاد بنسبة ٢٥٪ في عام 2024. => زاد بنسبة خمسة وعشرين بالمائة في عام ألفين وأربعة وعشرين.
حضرت 11 طالبة و١٬٢٥٠ طالباً. => حضرت إحدى عشرة طالبة وألف ومائتان وخمسون طالباً.
الطول ٢٫٥ متر. => الطول اثنان فاصلة خمسة متر.
""",
    "nl": "Ik heb 3 katten en dat kost € 5,50. => Ik heb 3 katten en dat kost € 5,50.",
    "zh": "我有3个苹果。你呢？ => 我有3个苹果。你呢？",
}


@pytest.mark.parametrize(
    ("language", "written", "spoken"),
    [(code, *pair) for code, table in CASES.items() for pair in pairs(table)]
    + [(code, *pair) for code in READ_IN_FULL[1:] for pair in readings(code)],
)
def test_each_language_is_detected_and_read_by_its_own_grammar(language, written, spoken):
    planned = plan(written)
    assert planned.spoken_text == spoken
    assert {sentence.language for sentence in planned.sentences} == {language}
