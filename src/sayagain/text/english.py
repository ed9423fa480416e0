"""English words and phrases with a fixed role in conversation. All match normalised text."""

import re


def _set(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


NUMBERS = _set(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety "
    "hundred thousand million billion first second third fourth fifth sixth seventh eighth ninth "
    "tenth eleventh twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth "
    "fortieth fiftieth sixtieth seventieth eightieth ninetieth hundredth thousandth trillion "
    "nineteenth twentieth thirtieth half quarter dozen once twice double triple minus negative "
    "noon midnight"
)
UNITS = _set(
    "second minute hour day week month year oclock percent degree celsius fahrenheit dollar euro "
    "pound cent pence penny pennies yen ounce oz gram kilo kilogram kg ton litre liter ml gallon "
    "pint cup teaspoon tablespoon inch inches foot feet yard mile metre meter kilometre kilometer "
    "km cm mm time min sec hr h m s g l mg lb ft kb mb gb tb mph kph tsp tbsp"
)
METRIC_UNIT = re.compile(r"\w*(gram|byte|bit|met(er|re)|lit(er|re)|watt|volt|hertz|second)s?")
DAY_PARTS = _set("am pm m morning afternoon evening night tonight")
NEGATIONS = _set(
    "no not nt non never none nothing nobody nowhere neither nor without cannot cant wont dont "
    "doesnt didnt isnt arent wasnt werent hasnt havent hadnt wouldnt couldnt shouldnt mustnt aint"
)
DIRECTIONS = _set(
    "on off up down open close shut lock unlock start stop enable disable activate deactivate arm "
    "disarm mute unmute increase decrease raise lower higher louder quieter brighter dimmer "
    "brighten dim warmer cooler forward backward add remove delete buy sell accept reject decline "
    "subscribe unsubscribe connect disconnect out left right more less hotter colder faster "
    "slower bigger smaller earlier later next previous before after above below pause resume "
    "allow deny block approve deposit withdraw import export show hide "
    "high low highest lowest max min "
    "maximum minimum upward downward"
)
# Beside one of these, "on" is a direction and not a preposition.
SWITCHING = _set("turn switch power put flip flick set keep leave get log sign back lights light")
# Before one of these too: "fan on for an hour".
AFTER_A_SWITCH = _set(
    "for at in to until till when if and but then now again please today tonight tomorrow full"
)
ANSWERS = _set("yes yeah yea yep yup sure correct right okay alright exactly no nope nah")
COURTESIES = _set("please thank thanks you")
NEGATING_PREFIXES = ("un", "non", "dis", "de", "in")
ONLY_ENGLISH = _set(
    "the what whats how when where you your it and with please turn yes thank thanks something"
)
# Frequent words of other languages in Latin script that English requests hardly ever hold.
NOT_ENGLISH = _set(
    "das der und nicht ein eine mach bitte ich ist aus het een niet aan uit doe zet les une est "
    "pas dans pour je el los las una que por para luz il di che della não uma"
)

STOP = re.compile(
    r"^(no |okay |please )*(stop|cancel|never ?mind|forget it|shut up|be quiet|quit|enough)"
    r"( it| that| please| stop)*$"
)
COMPLAINT = re.compile(
    r"\b(not (that|this) ?(one|song)?$|not what i|wrong|i (said|meant|asked|told you)"
    r"|thats not|didnt (ask|say|work)|you dont understand|useless|stupid)"
)
SECOND_THOUGHTS = re.compile(
    r"\b(?:actually|instead|on second thoughts?|changed my mind|id rather)\b"
)
REFUSAL = re.compile(r"^(no|nope|nah)\b(?! thank)")
AGREEMENT = re.compile(r"^(yes|yeah|yep|yup|right|correct|exactly|sure)\b")
THANKS = re.compile(r"\b(thanks?|great|perfect|awesome|well done|good job|helpful)\b")
NOT_ADDRESSED = re.compile(
    r"\b((wasnt|was not|not) (talking|speaking) to you|nobody (asked|called) you|didnt call you)\b"
)
WRONG_SPEAKER = re.compile(
    r"^(no )?((im|i am|this is) not|this isnt|my name (is not|isnt))"
    r" (?!(sure|interested|ready|happy|done|finished|home|here|there|right|correct|good|it|that"
    r"|okay|hungry|able|true|helpful|\w+ing)$)\w+$|\bwrong (person|profile)\b"
)

NOT_UNDERSTOOD = re.compile(
    r"\b((didnt|dont|do not|did not|couldnt|cant) (quite )?(understand|catch|get that|hear)"
    r"|not sure (what|how|about that)|dont know (that|how|what)|rephrase|say (that|it) again"
    r"|please repeat)\b"
)
NOT_FOUND = re.compile(
    r"\b((cant|cannot|couldnt|could not|didnt|unable to) find|no (such|results?|match)"
    r"|not found|there (is|are) no)\b"
)
MALFUNCTION = re.compile(
    r"\b(went wrong|having trouble|(not|isnt) responding|unavailable|try again later|error"
    r"|timed out)\b"
)
APOLOGY = re.compile(r"\b(sorry|apologi[sz]e|afraid|unfortunately)\b")
CONFIRMATION = re.compile(r"\b(did you (say|mean)|is that (right|correct)|(right|correct)$)")
