# ruff: noqa: E501 - one case a line
import random

import pytest
from num2words import num2words

from speech.script.plan import plan
from speech.script.reading.english import numbers
from tests.script.cases import pairs, readings

NUMBERS = """
We shipped 6,215 boxes. => We shipped six thousand two hundred fifteen boxes.
The ratio is 2.75 today. => The ratio is two point seven five today.
It fell to -8 overnight. => It fell to minus eight overnight.
It fell to −0.5 or .75. => It fell to minus zero point five or point seven five.
Add 1,234,567.89 now. => Add one million two hundred thirty-four thousand five hundred sixty-seven point eight nine now.
Some 10 000 people came. => Some ten thousand people came.
Agent 007 has 12345678901. => Agent zero zero seven has one two three four five six seven eight nine zero one.
The 1st, 22nd and 103rd rows. => The first, twenty-second and one hundred third rows.
Add 1 1/2 cups, 3/4 cup and ½ tsp. => Add one and a half cups, three quarters of a cup and one half teaspoon.
It is rated 4.5/5, and open 24/7. => It is rated four point five out of five, and open twenty-four seven.
Ages 3–5 won 112-108. => Ages three to five won one hundred twelve to one hundred eight.
So 10 - 3 = 7 and 5 * 3 = 15. => So ten minus three equals seven and five times three equals fifteen.
It has 10k users and 7B parameters. => It has ten thousand users and seven billion parameters.
It is 2x faster at 16:9. => It is two times faster at sixteen to nine.
Try 10^6 or 1e-5. => Try ten to the power of six or one times ten to the power of minus five.
A 5-year-old has MP3 and COVID-19. => A five-year-old has MP three and COVID-nineteen.
"""
MONEY = """
The bridge cost $2.7 million. => The bridge cost two point seven million dollars.
A ticket is €14. => A ticket is fourteen euros.
Pay $1, $0.99 or $1.01. => Pay one dollar, ninety-nine cents or one dollar and one cent.
Pay £3.50 or ¥1,200. => Pay three pounds and fifty pence or one thousand two hundred yen.
It made $4.2B and £3bn. => It made four point two billion dollars and three billion pounds.
She has a $5 bill. => She has a five dollar bill.
It pays $80k–$120k. => It pays eighty thousand to one hundred twenty thousand dollars.
It is $9.99/month. => It is nine dollars and ninety-nine cents per month.
We lost -$500 and 20 EUR. => We lost minus five hundred dollars and twenty euros.
It is $3 billion dollars. => It is three billion dollars.
It is €1.234,56. => It is one thousand two hundred thirty-four euros and fifty-six cents.
"""
DATES = """
The mill opened in 1906 and closed in 1974. => The mill opened in nineteen oh six and closed in nineteen seventy-four.
Doors open on March 22nd. => Doors open on March twenty-second.
In 2000, 2005 and 2024. => In two thousand, two thousand five and twenty twenty-four.
About 1500 people saw the 2024 games. => About one thousand five hundred people saw the twenty twenty-four games.
Born July 4, 1776. => Born July fourth, seventeen seventy-six.
Born 4 July 1826. => Born the fourth of July eighteen twenty-six.
Due 12/25/2023. => Due December twenty-fifth, twenty twenty-three.
Due 25/12/2023. => Due December twenty-fifth, twenty twenty-three.
At 2024-03-15T10:30:00Z. => At March fifteenth, twenty twenty-four at ten thirty UTC.
On Tue, Sept. 3-5. => On Tuesday, September third to fifth.
The 1990s, the '80s and 1914–1918. => The nineteen nineties, the eighties and nineteen fourteen to nineteen eighteen.
Meet at 3:05pm, 9 a.m. or 12:00. => Meet at three oh five PM, nine AM or twelve o'clock.
Open 9am-5pm, Mon-Fri. => Open nine AM to five PM, Monday to Friday.
We left at 5 p.m. => We left at five PM.
He ran 2:03:59. => He ran two hours three minutes fifty-nine seconds.
In her 30s it took 30s. => In her thirties it took thirty seconds.
"""
MEASURES = """
Cut 75cm and 1 kg. => Cut seventy-five centimeters and one kilogram.
Heat to 350°F or -5 °C. => Heat to three hundred fifty degrees Fahrenheit or minus five degrees Celsius.
Go 100 km/h on a 10 km run. => Go one hundred kilometers per hour on a ten kilometer run.
It has 20 m² or 215 sq ft. => It has twenty square meters or two hundred fifteen square feet.
He is 6'2" tall. => He is six feet two inches tall.
It rose 5-10% or 0.5 %. => It rose five to ten percent or zero point five percent.
Add 2 tbsp. oil. => Add two tablespoons oil.
It was 5 in the morning. => It was five in the morning.
She said "take 10". => She said "take ten".
"""
WORDS = """
In Chapter IV, I meet Henry VIII. => In Chapter four, I meet Henry the eighth.
Dr. Vale met Mrs. Orr at noon. => Doctor Vale met Missus Orr at noon.
World War I ended before World War II. => World War one ended before World War two.
The chapter I wrote has an IV drip, size XL. => The chapter I wrote has an IV drip, size XL.
Henry and I met Malcolm X. => Henry and I met Malcolm X.
Dr. Lee lives on Elm Dr. in St. Paul. => Doctor Lee lives on Elm Drive in Saint Paul.
Bring fruit, e.g. pears, etc. => Bring fruit, for example pears, et cetera.
See No. 5, Fig. 3, pp. 10-12. => See number five, Figure three, pages ten to twelve.
R&D uses C++ and C#. => R and D uses C plus plus and C sharp.
The α particle is ~5 MB. => The alpha particle is about five megabytes.
Ready? => Ready?
We packed the red cup, we packed the blue cup, we packed the green cup, we packed the white cup. => We packed the red cup, we packed the blue cup, we packed the green cup, we packed the white cup.
"""
ADDRESSES = """
Call (555) 123-4567. => Call five five five, one two three, four five six seven.
Call +44 20 7946 0958. => Call plus four four, two zero, seven nine four six, zero nine five eight.
Try 555-0100 for 750-1200 seats. => Try five five five, zero one zero zero for seven hundred fifty to one thousand two hundred seats.
Dial 911. => Dial nine one one.
Your code is 482913. => Your code is four eight two nine one three.
Mail jo.doe@example.com. => Mail jo dot doe at example dot com.
See https://example.com/a_b?x=2. => See example dot com slash a underscore b question mark x equals two.
Open src/main.py. => Open src slash main dot py.
Get Python 3.11 or v2.0.1. => Get Python three point eleven or version two point zero point one.
Ping 10.0.0.1. => Ping ten dot zero dot zero dot one.
Go to 350 W. 42nd St., Albany, NY 12207. => Go to three fifty West forty-second Street, Albany, New York one two two zero seven.
"""


@pytest.mark.parametrize(("written", "spoken"), pairs(NUMBERS, MONEY, DATES, MEASURES, WORDS, ADDRESSES))
def test_english_is_read_as_a_person_would(written, spoken):
    assert plan(written).spoken_text == spoken


@pytest.mark.parametrize(("written", "spoken"), readings("en") + readings("markdown"))
def test_text_from_many_fields_is_detected_and_read_as_english(written, spoken):
    planned = plan(written)
    assert planned.spoken_text == spoken
    assert {sentence.language for sentence in planned.sentences} == {"en"}


def test_number_words_agree_with_an_independent_library():
    generator = random.Random(1)
    for number in [*range(130), *(generator.randrange(10 ** generator.randint(3, 20)) for _ in range(500))]:
        for ours, kind in ((numbers.cardinal, "cardinal"), (numbers.ordinal, "ordinal")):
            assert ours(number) == num2words(number, to=kind).replace(",", "").replace(" and ", " ")
